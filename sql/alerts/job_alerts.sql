-- One row per alert that comes from how jobs start and end.
create table job_alerts (
    run varchar, job varchar, kind varchar, step bigint, last_step bigint, message varchar, resolution varchar,
    is_told_elsewhere boolean, key varchar, happened_at double, shown_from double, shown_until double
);

delete from job_alerts where run in (select run from reshaped_runs);

insert into job_alerts by name
with newest as (
    select
        * replace (
            max(last_step) filter (is_tip) over whole as last_step,
            max(last_activity) over whole as last_activity,
            arg_max(total_steps, position) over whole as total_steps
        )
    from settled_jobs
    window whole as (partition by run)
    qualify position = max(position) over whole
),

found as (
    from crashes
    union all by name
    from standstills
    union all by name

    select
        run, job, 'resume_mismatch' as kind, audited_seams.step, job_key, detail as message,
        coalesce(trained_from, last_activity) as happened_at,
        if(retired, 'A later job replaced these steps.', null) as resolution
    from audited_seams
    join settled_jobs using (run, job)
    where verdict = 'mismatch'

    union all by name

    select
        fresh.run, fresh.job, 'superseded' as kind, old.step, fresh.job_key,
        coalesce(fresh.trained_from, fresh.last_activity) as happened_at,
        fresh.title || ' started from scratch, and retired a chain that had reached step ' || old.step || '.' as message
    from settled_jobs as fresh
    join settled_jobs as old on old.run = fresh.run and old.is_far_ahead and old.position < fresh.position
    where
        fresh.parent is null and fresh.resumed_at is null and not fresh.retired and fresh.last_step is not null
        -- A user who pins a run's series has chosen what to retire.
        and fresh.run not in (select run from run_settings where len(roots) + len(jobs) > 0)
    qualify row_number() over (partition by fresh.run order by old.step desc) = 1

    union all by name

    -- It has the key of the stall that was seen while it lasted.
    select
        run, job, 'stalled' as kind, step, job_key || ':' || step as job_key, last_activity as happened_at,
        title || ' logged no step for ' || as_duration(ended_at - trained_until) || ' after step ' || step
        || ', until it was ended (' || ending || ').' as message,
        if(current_step > step, 'A later job came further.', null) as resolution
    from settled_jobs
    where has_hung and not is_crash

    union all by name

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
        and run not in (select run from run_outcomes where is_complete)

    union all by name

    select
        run, job, 'completed' as kind, step, job_key, last_activity as happened_at,
        'Training is complete' || coalesce(' at step ' || last_step, '') || '.' as message
    from settled_jobs
    where is_tip and run in (select run from run_outcomes where final_state = 'completed')
)

select * exclude (job_key), kind || ':' || job_key as key from found;
