-- Finds each resume that failed its audit.
insert into job_findings by name
select
    run, job, 'resume_mismatch' as kind, audited_seams.step, job_key, detail as message,
    coalesce(trained_from, last_activity) as happened_at,
    if(retired, 'A later job replaced these steps.', null) as resolution
from audited_seams
join settled_jobs using (run, job)
where verdict = 'mismatch';
