-- One row per part, as the lineage last saw it. While its `shape` holds, its steps can go on to `grows_until`
-- with no effect on any job but its own.
create table stitched_parts (
    part_id integer,
    run varchar,
    job varchar,
    shape ubigint,
    records bigint,
    grows_until bigint,
    gives_steps boolean
);

delete from stitched_parts where part_id in (select part_id from lineage_scope);

insert into stitched_parts by name
-- Of a file that outlives a job, only the last job grows.
with last_jobs as (select part_id, arg_max(job_id, to_step) as job_id from job_parts group by part_id),

step_givers as (
    select part_id, job_id
    from job_tracks
    join ordered_jobs using (job_id, counter)
    where job_tracks.split is null
)

select
    part_id, run_positions.run, names.job, shape, part_shapes.records,
    if(names.job is null, no_ceiling(), grows_until) as grows_until,
    (part_id, job_id) in (select (part_id, job_id) from step_givers) as gives_steps
from part_shapes
left join last_jobs using (part_id)
left join run_positions using (job_id)
left join names using (job_id)
left join growth_limits using (job_id)
where part_id in (select part_id from lineage_scope);
