-- One row per job, kind of warning or error line, and step at which it was printed. A kind that goes on and on is
-- counted over stretches, from `step` to `last_step`. Before the first step, and where no step can be told, it is null.
create or replace view log_events as
with counted as (
    select
        run, job, events.kind, events.step, events.last_step, events.count, events.example, jobs.last_step as reached,
        case when events.step is null and events.time > trained_from then events.time end as "time"
    from stored_log_events as events
    join (select distinct job, lot from job_lots) using (lot)
    join stitched_jobs as jobs using (job)
),

-- A line of an `.err` file has no step beside it, but may have a time.
step_times as (
    select job, min(step) as step, "time"
    from stored_points
    join (select distinct job, lot from job_lots where job in (select job from counted where "time" > 0)) using (lot)
    where "time" is not null
    group by job, "time"
),

placed as (
    select counted.* replace (
        coalesce(counted.step, step_times.step, case when counted.time is not null then reached end) as step
    )
    from counted
    asof left join step_times on step_times.job = counted.job and counted.time <= step_times.time
),

-- What is printed after a job's last step counts for that step.
grouped as (
    select
        run, job, kind,
        case when step > reached then reached else step end as at_step,
        sum(count)::bigint as count,
        max(case when step is not null then least(coalesce(last_step, step), reached) end) as last_step,
        min(example) as example
    from placed
    group by all
)

select run, job, at_step as step, count, min(example) over (partition by job, kind) as example, kind, last_step
from grouped;
