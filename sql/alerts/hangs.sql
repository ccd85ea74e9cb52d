-- Finds each job that hung until it was ended. It has the key of the stall that was seen while it lasted.
select true as is_needed from settled_jobs where has_hung limit 1;

insert into job_findings by name
select
    run, job, 'stalled' as kind, step, job_key || ':' || step as job_key, last_activity as happened_at,
    title || ' logged no step for ' || as_duration(ended_at - trained_until) || ' after step ' || step
    || ', until it was ended (' || ending || ').' as message,
    if(current_step > step, 'A later job came further.', null) as resolution
from settled_jobs
where has_hung and not is_crash;
