-- One row per run: its state as of now, also when nothing has been written to the store for days.
create or replace view run_states as
with open_jobs as (
    select
        run,
        max(coalesce(stalls_at, open_until)) as stalls_at,
        bool_or(slurm_is_paused(slurm_state)) as is_paused
    from job_outcomes
    where is_since_tip and open_until > epoch_now()
    group by run
)

select
    run,
    case
        when is_complete then 'completed'
        when is_paused then 'queued'
        when stalls_at <= epoch_now() then 'stalled'
        when open_jobs.run is not null then 'running'
        when slurm_trusted_until(queued_runs.seen_at) > epoch_now() then 'queued'
        else final_state
    end as state,
    gpu_hours,
    digest
from run_outcomes
left join open_jobs using (run)
left join queued_runs using (run);
