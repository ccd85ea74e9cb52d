-- One row per value of `curves`, and of `set_aside` if $all, with what `scan` needs to rebuild the lineage.
with exported as (
    select run, job, counter, step, metric, value, "time" from curves
    union all
    select run, job, counter, step, metric, value, "time" from set_aside where $all
),

current_jobs as (
    select run, job, min(preference) as depth from spans where status = 'current' group by run, job
),

-- An ancestor whose every step was abandoned is still in the chain.
placed as (
    select
        jobs.run,
        stitched_jobs.* exclude (run),
        depth is not null or (first_step is not null and not retired) as is_in_chain,
        if(stitched_jobs.run = jobs.run, null, depth) as inherited_depth
    from (select distinct run, job from exported) as jobs
    join stitched_jobs using (job)
    left join current_jobs on current_jobs.run = jobs.run and current_jobs.job = jobs.job
),

chained as (
    select
        *,
        if(is_in_chain, lag(job) over chain, parent) as resumes,
        is_in_chain and lead(job) over chain is null as ends_chain
    from placed
    window chain as (partition by run, is_in_chain order by inherited_depth nulls last, "position")
),

-- A job comes after its parent, and the current series ends in the newest job.
listed as (
    select
        run, job, root, slurm_id, resumed_at, first_step, last_step,
        row_number() over lineage as "position",
        resumes,
        counter as main_counter
    from chained
    window lineage as (partition by run order by ends_chain, inherited_depth nulls last, chained."position")
)

select
    run, job, root, slurm_id, "position", resumes,
    case when resumes is not null then resumed_at end as resumed_at,
    counter, step, metric, value, epoch("time") as "time",
    -- Read back as training, a validation pass before or after it would move the job's ends, or retire others.
    last_step is null or counter = main_counter and step not between first_step and last_step as outside_training
from exported
join listed using (run, job)
where $runs is null or list_contains($runs, run)
order by run, "position", counter, step, metric
