-- One row per alert about the values of an examined run. Each kind is a file that inserts here, from `watched_points`.
-- `run`, `kind`, `metric`, `step` and `message` are needed; `value_alerts` explains the rest.
create or replace temp table value_findings (
    run varchar, kind varchar, role varchar, metric varchar, onset bigint, step bigint, seen_at bigint,
    last_step bigint, normal_level double, message varchar, resolution varchar
);
