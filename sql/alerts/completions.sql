-- Finds each run that is complete.
insert into job_findings by name
select
    run, job, 'completed' as kind, step, job_key, last_activity as happened_at,
    'Training is complete' || coalesce(' at step ' || last_step, '') || '.' as message
from settled_jobs
where is_tip and run in (select run from run_outcomes where final_state = 'completed');
