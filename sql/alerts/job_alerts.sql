-- One row per alert that comes from how jobs start and end.
create table job_alerts (
    run varchar, job varchar, kind varchar, step bigint, last_step bigint, message varchar, resolution varchar,
    is_told_elsewhere boolean, key varchar, happened_at double, shown_from double, shown_until double
);

delete from job_alerts where run in (select run from reshaped_runs);

insert into job_alerts by name
select * exclude (job_key), kind || ':' || job_key as key from job_findings;
