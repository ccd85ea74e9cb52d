-- Finds each run whose newest job was cut off with steps left.
insert into job_findings by name
with newest as (
    select
        run, job, job_key, title, ending, step_interval, trained_until, ended_at, has_hung,
        max(last_step) filter (is_tip) over whole as last_step,
        max(last_activity) over whole as last_activity,
        arg_max(total_steps, position) over whole as total_steps
    from settled_jobs
    window whole as (partition by run)
    qualify position = max(position) over whole
)

select
    run, job, 'unfinished' as kind, last_step as step, job_key,
    last_activity + grace as happened_at,
    last_activity + grace as shown_from,
    -- As with a stall: by then, the run was left on purpose.
    last_activity + 6 * 86400 as shown_until,
    title || ' was ended (' || ending || ') at step ' || last_step || coalesce(' of ' || total_steps, '')
    || ', and no job is known to follow it.' as message
from newest, alert_settings
where
    ending in ('time_limit', 'preempted', 'requeued')
    -- With no total, steps were left if the job is known to have trained until its end.
    and coalesce(last_step + step_interval < total_steps, trained_until <= ended_at and not has_hung)
    and run not in (select run from run_outcomes where is_complete);
