-- One row per alert that comes from how jobs start and end.
create table job_alerts (
    run varchar, kind varchar, step bigint, message varchar, key varchar, happened_at double, shown_from double
);

delete from job_alerts where run in (select run from reshaped_runs);

insert into job_alerts by name
with jobs as (
    select
        *,
        coalesce(last_step, resumed_at) as step,
        -- A job with no ending yet has not broken a series of crashes.
        max(position) filter (not is_crash and not coalesce(may_be_open and is_since_tip, false))
            over (partition by run) as last_normal
    from settled_jobs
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
),

alerts as (
    select
        run, 'job_failed' as kind, step, job_key, last_activity as happened_at,
        greatest(held_until, if(ending = 'traceback' and is_tip, next_step_by, null)) as shown_from,
        job_title(slurm_id, file, attempt) || ' failed' || if(ending = 'unknown', '', ' (' || ending || ')')
        || coalesce(' after step ' || last_step, ' before its first step') || coalesce(': ' || evidence, '.')
            as message
    from jobs
    left join watched using (run)
    where is_crash
    qualify row_number() over (partition by run order by position desc) <= 20

    union all by name

    select
        run, 'crash_loop' as kind,
        arg_max(step, position) as step,
        arg_min(job_key, position) as job_key,
        list(last_activity order by position)[3] as happened_at,
        list(held_until order by position)[3] as shown_from,
        count(*) || ' jobs in a row crashed (' || string_agg(distinct ending, ', ' order by ending) || ').' as message
    from jobs
    where is_crash and position > coalesce(last_normal, 0)
    group by run
    having count(*) >= 3

    union all by name

    select
        run, 'resume_mismatch' as kind, audited_seams.step, job_key, detail as message,
        coalesce(trained_from, last_activity) as happened_at
    from audited_seams
    join jobs using (run, job)
    where verdict = 'mismatch'

    union all by name

    select
        fresh.run, 'superseded' as kind, old.step, fresh.job_key,
        coalesce(fresh.trained_from, fresh.last_activity) as happened_at,
        job_title(fresh.slurm_id, fresh.file, fresh.attempt) || ' started from scratch, and retired a chain that'
        || ' had reached step ' || old.step || '.' as message
    from jobs as fresh
    join jobs as old on old.run = fresh.run and old.is_far_ahead and old.position < fresh.position
    where
        fresh.parent is null and fresh.resumed_at is null and not fresh.retired and fresh.last_step is not null
        -- A user who pins a run's series has chosen what to retire.
        and fresh.run not in (select run from run_settings where len(roots) + len(jobs) > 0)
    qualify row_number() over (partition by fresh.run order by old.step desc) = 1
)

select * exclude (job_key), kind || ':' || job_key as key from alerts;
