-- One row per job of a reshaped run that Slurm knows: the attempt of Slurm's in which it ran.
select true as is_needed from slurm_jobs limit 1;

create or replace temp table slurm_matches as
with logs as (
    select
        *,
        count(*) over (partition by file, slurm_id) as log_attempts,
        min(started_at) over (partition by file) as began
    from changed_jobs
    where run in (select run from reshaped_runs) and slurm_id in (select unnest([slurm_id, raw_id]) from slurm_jobs)
),

-- Requeues of one job share a name and a folder. A reused id rarely does.
attempts as (
    select
        *,
        row_number() over (namesakes order by submitted_at) as slurm_attempt,
        count(*) over namesakes as slurm_attempts,
        sum(gpus * greatest(coalesce(ended_at, seen_at) - started_at, 0) / 3600) over (namesakes order by submitted_at)
            as hours_so_far,
        min(submitted_at) over namesakes as first_submitted,
        max(coalesce(ended_at, if(slurm_is_open(state), 'infinity', seen_at + 3600))) over namesakes as last_ended
    from (
        -- The components of a heterogeneous job, `7+0`, `7+1`, each hold GPUs, and any may write the log.
        select * replace (
            if(slurm_id like '%+%', sum(gpus) over (partition by split_part(slurm_id, '+', 1), started_at), gpus) as gpus
        )
        from slurm_jobs
        where started_at is not null
    ), unnest(list_distinct([slurm_id, raw_id])) as ids (id)
    window namesakes as (partition by id, name, work_dir)
),

weighed as (
    select
        logs.run, logs.job, logs.attempt, logs.file, attempts.*,
        coalesce(logs.job_name = attempts.name, false)
        or coalesce(slurm_log_path(stdout, attempts.slurm_id, raw_id, name) in (logs.file, logs.real_path), false)
            as is_named,
        logs.mtime between first_submitted - 300 and last_ended + 600 as was_written_then,
        -- A log's own times may be of any zone.
        logs.began between first_submitted - 15 * 3600 and last_ended + 15 * 3600 as says_then,
        log_attempts = slurm_attempts and attempt = slurm_attempt as is_in_turn,
        attempts.started_at <= logs.last_activity + 2 as had_started
    from logs
    join attempts on attempts.id = logs.slurm_id
    -- The log of a requeued job shows its next attempt before the next poll does.
    where not coalesce(
        state in ('REQUEUED', 'PREEMPTED', 'NODE_FAIL') and attempt > slurm_attempt and last_activity > ended_at, false
    )
),

-- An id alone proves nothing: ids are reused, and logs are copied from other clusters.
matched as (
    from weighed
    where (is_named and (was_written_then or says_then)) or (is_own and was_written_then and says_then is not false)
    qualify row_number() over (
        partition by job
        order by was_written_then desc, is_in_turn desc, had_started desc, if(had_started, -submitted_at, submitted_at)
    ) = 1
)

select
    job, name, state, exit_code, work_dir, seen_at, started_at as allocated_at, ended_at as released_at,
    -- A script may start training twice within one attempt of Slurm's. Slurm's ending is that of the last.
    attempt = max(attempt) over (partition by file, slurm_id, submitted_at) as is_last,
    -- A job is also charged for the attempts before it whose logs were overwritten unread.
    case when row_number() over (partition by slurm_id, submitted_at order by attempt desc, job) = 1 then
        hours_so_far - coalesce(max(hours_so_far) over (
            partition by id, name, work_dir order by slurm_attempt range between unbounded preceding and 1 preceding
        ), 0)
    end as gpu_hours
from matched;
