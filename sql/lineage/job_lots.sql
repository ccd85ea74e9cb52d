-- One row per lot, track and job: the steps of a file that are that job's. A part with no track has one row.
create table job_lots (
    job varchar,
    file varchar,
    lot integer,
    track integer,
    counter varchar,
    is_provisional boolean,
    from_step bigint,
    to_step bigint,
    job_run varchar
);

delete from job_lots where job_run in (select run from lineage_scope) or job_run is null;

insert into job_lots by name
select
    names.job, run_positions.run as job_run, path as file, lot, is_provisional, track, job_tracks.counter, job_parts.from_step, job_parts.to_step
from job_parts
join names using (job_id)
join run_positions using (job_id)
join scoped_parts using (part_id)
join lots using (part_id)
left join job_tracks using (part_id, job_id);
