-- One row per job attempt.
create or replace view jobs as
select
    job, run, root, slurm_id, attempt, file, parent, first_step, last_step, retired,
    case when open_until > epoch_now() then null else coalesce(outcomes.ending, logged_ending) end as ending,
    case when open_until > epoch_now() then null else coalesce(outcomes.evidence, logged_evidence) end as evidence,
    "position", parent_reason, resumed_at, total_steps,
    as_timestamp(started_at) as started_at,
    as_timestamp(last_activity) as last_activity,
    step_source, doubt, files,
    case
        when slurm_state = 'GONE' or (slurm_is_open(slurm_state) and coalesce(open_until, 0) <= epoch_now()) then null
        else slurm_state
    end as slurm_state,
    gpu_hours,
    case when open_until > epoch_now() then null else outcomes.cause end as cause,
    case when open_until > epoch_now() then null else outcomes.node end as node
from stitched_jobs
left join job_outcomes as outcomes using (run, job);
