-- One row per job whose steps are not all on its run's curve, or that hung: what was lost, and by whom.
create table job_losses (run varchar, job varchar, steps_lost bigint, hours_redone double, hours_hung double);

delete from job_losses where run in (select run from reshaped_runs);

insert into job_losses by name
with dropped as (
    select
        job,
        sum(greatest(least(to_step, last_step) - greatest(from_step - 1, first_step - step_interval, 0), 0)) as steps
    from settled_jobs
    join spans using (run, job, counter)
    where status <> 'current' and last_step is not null
    group by job, lot, track
)

select
    run, job,
    coalesce(steps, 0) as steps_lost,
    coalesce(nullif(trained_until - trained_from, 0) / nullif(last_step - first_step, 0), seconds_per_step)
    * nullif(steps, 0) / 3600 as hours_redone,
    if(has_hung and ended_at > trained_until, (ended_at - trained_until) / 3600, null) as hours_hung
from settled_jobs
left join (select job, max(steps) as steps from dropped group by job) using (job)
left join (select run, seconds_per_step from run_paces) using (run)
where steps_lost > 0 or hours_hung > 0;
