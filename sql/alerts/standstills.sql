-- Finds chains that redo the same steps: three or more jobs in a row start from one step, and end about as far.
select true as is_needed from settled_jobs group by run, start_step having count(*) >= 3 limit 1;

insert into job_findings by name
with trained as (
    select
        *,
        start_step is distinct from lag(start_step) over jobs
        or last_step - start_step > 1.25 * (lag(last_step) over jobs - start_step) + step_interval as is_first
    from settled_jobs
    where last_step is not null
    window jobs as (partition by run order by position)
),

series as (select *, count(*) filter (is_first) over (partition by run order by position) as number from trained)

select
    run, 'no_progress' as kind,
    arg_max(job, position) as job,
    arg_min(job_key, position) as job_key,
    min(start_step) as step,
    max(last_step) as last_step,
    list(last_activity order by position)[3] as happened_at,
    count(*) || ' jobs in a row started from step ' || min(start_step) || ' and ended by step ' || max(last_step)
    || '. Does each find the checkpoint of the one before?' as message,
    if(any_value(current_step) > max(last_step), 'A later job came further.', null) as resolution
from series
-- Crashes are a loop of their own, and whoever cancels jobs knows of it.
where ending in ('time_limit', 'preempted', 'requeued') or (is_crash and resumed_at is not null)
group by run, number
having count(*) >= 3 and not bool_and(is_crash);
