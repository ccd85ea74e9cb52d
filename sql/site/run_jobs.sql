-- The jobs of some runs, each with its parent's name: the parent may be in another run.
with named as materialized (
    select
        *,
        coalesce(slurm_id, parse_filename(file), job::varchar) || if(attempt > 1, ' #' || attempt, '') as name
    from jobs
)

select
    own.* replace (
        own.job::varchar as job,
        epoch(own.started_at) as started_at,
        epoch(own.last_activity) as last_activity
    ),
    own.parent::varchar as parent_job,
    parent.name as parent_name,
    parent.run as parent_run
from named as own
left join named as parent on own.parent = parent.job
where own.run in ({runs})
order by own.run, own.position;
