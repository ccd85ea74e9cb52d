-- The jobs of some runs, each with its parent's name: the parent may be in another run.
with named as (
    select
        job, run, counter, step_interval, is_tip,
        coalesce(slurm_id, parse_filename(file), job::varchar) || if(attempt > 1, ' #' || attempt, '') as name
    from stitched_jobs
)

select
    jobs.* replace (epoch(started_at) as started_at, epoch(last_activity) as last_activity),
    own.* exclude (job, run),
    is_crash(ending, slurm_state) as is_crash,
    parents.name as parent_name,
    parents.run as parent_run
from jobs
join named as own using (job)
left join named as parents on jobs.parent = parents.job
where jobs.run in ({runs})
order by jobs.run, jobs.position;
