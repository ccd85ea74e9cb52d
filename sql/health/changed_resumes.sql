-- One row per job of a reshaped run that resumed and trained, unless that lies in the settled past. It redoes the steps
-- from its checkpoint to where the job before it had come.
create or replace temp table changed_resumes as
with trained as (
    select
        run, job, parent, resumed_at, first_step, step_interval, step_source,
        lag(last_step) over runs as previous_step,
        min(first_step - step_interval) over (runs rows between unbounded preceding and 1 preceding) as lowest_step,
        lag(nullif(trained_until - trained_from, 0) / nullif(last_step - first_step, 0)) over runs as pace
    from changed_jobs
    where last_step is not null and run in (select run from reshaped_runs)
    window runs as (partition by run order by position)
)

select
    run, job, parent, resumed_at as step, first_step, step_interval, step_source, said_step, pace,
    greatest(previous_step - greatest(resumed_at, lowest_step), 0) as steps_redone
from trained
join (select run, settled_before from runs_to_examine) using (run)
left join job_signs using (job)
where parent is not null and resumed_at >= settled_before;
