-- One row per alert about the jobs of a reshaped run. Each kind is a file that inserts here, from `settled_jobs`.
create or replace temp table job_findings (
    run varchar, job varchar, job_key varchar, kind varchar, step bigint, last_step bigint, message varchar,
    resolution varchar, is_told_elsewhere boolean, happened_at double, shown_from double, shown_until double
);
