-- Finds a job that started from scratch and so retired a much longer chain.
select true as is_needed from settled_jobs where is_far_ahead limit 1;

insert into job_findings by name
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
qualify row_number() over (partition by fresh.run order by old.step desc) = 1;
