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
with limits as (
    -- A candidate may yet come to reach a job's start, and a rival may yet be outgrown.
    select other.job_id, no_floor() as step from parent_pairs where job.is_trained
    union all
    select other_chain.head, no_floor() from retry_pairs where other.trained_until >= job.trained_from - 3600
    union all
    select job_id, outgrown_after
    from (select job.job_id as head, other_chain, outgrown_after from retry_pairs where chain.last_step <= outgrown_after)
    join (select job_id, unnest(line) as head from ancestries where exists (from retry_pairs)) using (head)
    where not other_chain.has_ending and not other_chain.is_completed
),

growing as (
    select job_id, coalesce(min(step), no_ceiling()) as grows_until
    from ordered_jobs
    join run_positions using (job_id)
    left join limits using (job_id)
    where is_tip and is_trained and ending is null and declared is null and not is_staged and shift = 0
        and (select overlap = 'ancestry' from settings)
    group by job_id
),

-- Of a file that outlives a job, only the last job grows.
last_jobs as (
    select part_id, job_id from job_parts qualify row_number() over (partition by part_id order by to_step desc) = 1
),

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
left join growing using (job_id)
where part_id in (select part_id from lineage_scope);
