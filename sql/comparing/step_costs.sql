-- One row per run and step of its curve: what the training that was kept had cost by then.
-- Waiting, start-up and redone steps are left out: they tell of the cluster, not of the arm.
create or replace view step_costs as
with steps as (
    select
        curves.run,
        curves.step,
        min(curves.job) as job,
        epoch(min(curves."time")) as "time",
        max(curves.value) filter (roles.role = 'step_time') as step_time,
        max(curves.value) filter (roles.role = 'step_tokens') as step_tokens,
        max(curves.value) filter (roles.role = 'tokens') as token_count
    from curves
    join stitched_jobs as tip on tip.run = curves.run and tip.is_tip and tip.counter = curves.counter
    left join run_roles as roles on roles.run = curves.run and roles.metric = curves.metric
    where isfinite(curves.value)
    group by curves.run, curves.step
),

strides as (
    select
        *,
        step - lag(step, 1, 0) over by_step as stride,
        case when job = lag(job) over by_step and "time" >= lag("time") over by_step then
            ("time" - lag("time") over by_step) / (step - lag(step) over by_step)
        end as pace,
        lag(token_count, 1, 0 ignore nulls) over by_step as earlier_count
    from steps
    window by_step as (partition by run order by step)
),

job_gpus as (
    select
        job,
        coalesce(
            (select max(gpus) from slurm_jobs where slurm_id = jobs.slurm_id and gpu_hours > 0),
            max(number) filter (ends_with("key", 'world_size')),
            max(number) filter (ends_with("key", 'trainer.n_gpus_per_node'))
            * max(number) filter (ends_with("key", 'trainer.nnodes'))
        ) as gpus
    from (select job, slurm_id, gpu_hours from stitched_jobs left join job_endings using (run, job)) as jobs
    left join (select job, "key", try_cast(value as double) as number from params) using (job)
    group by job, slurm_id, gpu_hours
),

-- Nothing times a job's first step, so it is taken to be a usual one.
costs as (
    select
        run,
        step,
        stride * coalesce(pace, step_time, median(coalesce(pace, step_time)) over whole) / 3600 as hours,
        coalesce(gpus, mode(gpus) over whole) as gpus,
        case
            when count(token_count) over whole = 0 then stride * coalesce(step_tokens, avg(step_tokens) over whole)
            -- A count that falls was started again by a resume.
            when token_count < earlier_count then token_count
            else token_count - earlier_count
        end as tokens
    from strides
    left join job_gpus using (job)
    window whole as (partition by run)
)

select
    run,
    step,
    sum(tokens) over so_far as tokens,
    round(sum(hours) over so_far, 9) as hours,
    round(sum(hours * gpus) over so_far, 9) as gpu_hours
from costs
window so_far as (partition by run order by step rows unbounded preceding);
