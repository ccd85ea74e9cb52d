-- Finds each job that crashed, and each run whose last three or more jobs did.
select true as is_needed from settled_jobs where is_crash limit 1;

insert into job_findings by name
with jobs as (
    select
        *,
        -- A job with no ending yet has not broken a series of crashes.
        position > coalesce(
            max(position) filter (not is_crash and not coalesce(may_be_open and is_since_tip, false)) over whole, 0
        ) and is_crash as is_in_series,
        max(position) filter (ending = 'completed') over whole as completed_at,
        first(if(last_step is not null, title, null) ignore nulls)
            over (whole order by position rows between 1 following and unbounded following) as successor
    from settled_jobs
    window whole as (partition by run)
),

loops as (
    select
        run, 'crash_loop' as kind,
        arg_max(job, position) as job,
        arg_max(step, position) as step,
        arg_min(job_key, position) as job_key,
        list(last_activity order by position)[3] as happened_at,
        list(held_until order by position)[3] as shown_from,
        count(*) || ' jobs in a row crashed (' || string_agg(distinct ending, ', ' order by ending) || ').'
        || coalesce(' The last said: ' || arg_max_null(evidence, position), '') as message,
        if(any_value(current_step) > max(step), arg_max_null(successor, position) || ' has come further.', null)
            as resolution
    from jobs
    where is_in_series
    group by run
    having count(*) >= 3
),

-- Training outlives many a traceback. Where steps were seen arriving, the next gets its time to show that.
watched as (
    select
        run,
        stepped_at + least(3 * step_interval * (stepped_at - since_at) / (paces.step - since_step), 600)
            as next_step_by
    from run_paces as paces
    join settled_jobs using (run, job_key)
    where paces.step > since_step and stepped_at < last_activity
)

select
    run, job, 'job_failed' as kind, step, job_key, last_activity as happened_at,
    greatest(held_until, if(ending = 'traceback' and is_tip, next_step_by, null)) as shown_from,
    title || ' failed' || coalesce(' on ' || node, '')
    || case
        when ending = 'traceback' and cause <> 'code' then ' (' || cause || ')'
        when ending = 'unknown' or (ending = 'traceback' and is_symptom) then ''
        else ' (' || ending || ')'
    end
    || coalesce(' after step ' || last_step, ' before its first step') || coalesce(': ' || evidence, '.') as message,
    coalesce(successor || ' took over.', if(completed_at > position, 'The run was completed.', null)) as resolution,
    is_in_series and run in (select run from loops) as is_told_elsewhere
from jobs
left join watched using (run)
where is_crash
qualify row_number() over (partition by run order by position desc) <= 20

union all by name

from loops;
