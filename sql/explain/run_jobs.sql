-- One row per job of the runs in the list $1, with the shortest `pin` by which the configuration can name it.
with spellings as (
    select job, unnest(spelling) as pin, generate_subscripts(spelling, 1) as length, file
    from (
        select job, file, [slurm_id] || [rtrim(path_tail(file, depth), '/') for depth in [2, 3, 4, 99]] as spelling
        from jobs
    )
),

pins as (
    select job, arg_min(pin, length) as pin
    from (from spellings qualify min(file) over (partition by pin) = max(file) over (partition by pin))
    group by job
)

select
    job, run, parent, first_step, last_step, retired, parent_reason, doubt,
    coalesce(pin, file) || if(count(*) over (partition by file, slurm_id) > 1, '#' || attempt, '') as pin
from jobs
left join pins using (job)
where list_contains($1, run)
order by run, "position"
