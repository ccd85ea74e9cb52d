-- Attempts at one job follow each other, whatever its clock says.
select true as is_needed from job_facts where attempt > 1 limit 1;

update named_jobs
set started_at = in_turn.started_at, trained_from = in_turn.trained_from
from (
    select
        job_id,
        if(started_at is null, null, max(started_at) over attempts) as started_at,
        if(trained_from is null, null, greatest(trained_from, lag(trained_until) over attempts)) as trained_from
    from job_labels
    join job_facts using (job_id)
    window attempts as (partition by file_id, family, declared.job order by attempt)
) as in_turn
where named_jobs.job_id = in_turn.job_id;
