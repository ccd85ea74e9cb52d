-- One row per attempt whose state has changed, or is due to be renewed.
create or replace temp table slurm_news as
with known as (select distinct slurm_id from stitched_jobs where slurm_id is not null),

-- Only squeue gives `stdout`. Accounting keeps some jobs RUNNING for ever: of our own, the queue knows better.
believed as (
    select *
    from slurm_reported
    where
        (slurm_id in (from known) or raw_id in (from known) or split_part(slurm_id, '+', 1) in (from known))
        and (stdout is not null or not slurm_is_open(state) or not is_own)
),

best as (
    select
        * exclude (dependency) replace (
            -- Until they have come, a job's start and end are forecasts.
            if(slurm_is_waiting(state), null, started_at) as started_at,
            if(slurm_is_open(state), null, ended_at) as ended_at,
            max(stdout) over attempt as stdout,
            $at as seen_at
        )
    from believed
    window attempt as (partition by slurm_id, submitted_at)
    qualify row_number() over (attempt order by slurm_is_open(state), exit_code is null) = 1
),

changed as (
    select best.* replace (coalesce(best.stdout, old.stdout) as stdout)
    from best
    left join slurm_jobs as old using (slurm_id, submitted_at)
    where
        old.state is distinct from best.state
        or (old.exit_code is null and best.exit_code is not null and not slurm_is_open(best.state))
        or (slurm_is_open(best.state) and old.seen_at < $at - 300)
),

-- With no accounting, all that is known of an attempt that left the queue is whether another took its place.
vanished as (
    select
        old.* replace (
            if(next.slurm_id is null, 'GONE', 'REQUEUED') as state,
            -- A requeue counts as a new submission.
            if(next.submitted_at < old.seen_at + 900, next.submitted_at, null) as ended_at
        )
    from slurm_jobs as old
    anti join best using (slurm_id, submitted_at)
    left join best as next
        on next.slurm_id = old.slurm_id and next.name = old.name and next.submitted_at > old.submitted_at
    where $has_queue and old.is_own and slurm_is_open(old.state)
    qualify row_number() over (partition by old.slurm_id, old.submitted_at order by next.submitted_at) = 1
)

from changed
union all by name
from vanished;
