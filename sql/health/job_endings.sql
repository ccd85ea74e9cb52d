-- One row per job: how, why and when it ended, by its log and by Slurm.
-- Slurm keeps it open until `held_until`; its log can if it `may_be_open`.
create table job_endings (
    run varchar,
    job varchar,
    ending varchar,
    evidence varchar,
    cause varchar,
    node varchar,
    is_symptom boolean,
    allocated_at double,
    ended_at double,
    has_hung boolean,
    held_until double,
    may_be_open boolean,
    is_since_tip boolean,
    slurm_state varchar,
    slurm_name varchar,
    work_dir varchar,
    gpu_hours double
);

delete from job_endings where run in (select run from reshaped_runs);

insert into job_endings by name
with known as (
    select
        run, job, position, logged_ending, logged_evidence, started_at, trained_until, last_activity, grew_at,
        last_step + step_interval >= total_steps as has_all_steps,
        position >= max(position) filter (is_tip) over (partition by run) as is_since_tip,
        is_superseded, sign, named_node, name, exit_code, work_dir, seen_at, allocated_at, gpu_hours, patience,
        if(is_last, slurm.state, null) as state,
        coalesce(job_signs.ended_at, if(is_last, released_at, null)) as stated_end
    from changed_jobs
    left join job_signs using (job)
    left join slurm_matches as slurm using (job)
    left join (select run, patience from run_paces) using (run)
    where run in (select run from reshaped_runs)
),

weighed as (
    select
        *,
        -- The log has the first cause, unless all it saw was the signal or the rewrite that Slurm explains.
        coalesce(case logged_ending
            when 'cancelled' then said in ('time_limit', 'preempted', 'requeued', 'node_failure', 'oom')
            when 'requeued' then said in ('preempted', 'node_failure')
            when 'traceback' then said = 'oom' or (said = 'node_failure' and sign.rank = 'symptom')
            when 'nccl' then said in ('oom', 'node_failure') and sign.rank = 'symptom'
            else logged_ending is null and (said is not null or state = 'FAILED')
        end, false) as slurm_decides,
        -- A trainer and Slurm may print in different time zones. That shows as the same silence at the end of each job,
        -- or as one that lasts into the next job.
        coalesce(silence > 3 * patience and (
            count(*) over (partition by run, round(silence / 1800)) > 1
            and abs(silence - 1800 * round(silence / 1800)) < patience
            or stated_end > lead(started_at) over (partition by run order by position) + 60
        ), false) as is_other_zone
    from (
        select
            *, slurm_ending(state) as said, coalesce(slurm_is_running(state), false) as is_running,
            stated_end - trained_until as silence
        from known
    )
),

decided as (
    select
        *,
        is_crash(ending, state) as is_crash,
        coalesce(
            silence > 3 * patience and not is_other_zone and ending not in ('completed', 'unknown')
            and has_all_steps is not true,
            false
        ) as is_overdue
    from (
        select *, coalesce(if(slurm_decides, said, coalesce(sign.ending, logged_ending)), 'unknown') as ending
        from weighed
    )
),

explained as (
    select
        *,
        case
            when slurm_decides and said = 'oom' then 'host_memory'
            when is_overdue and not is_crash then 'hang'
            when slurm_decides then null
            -- An earlier release stored no cause, and the log may be gone.
            when sign.rank is null then cause_of_old(ending, logged_evidence)
            else sign.cause
        end as cause
    from decided
)

select
    run, job, ending, cause, is_since_tip, work_dir, gpu_hours,
    logged_ending is null and not is_superseded and (state is null or is_running) as may_be_open,
    case
        when slurm_decides
            then 'Slurm reports ' || state || coalesce(', exit code ' || nullif(exit_code, '0:0'), '') || '.'
        when logged_ending is null and state = 'GONE' then 'It has left Slurm''s queue.'
        else coalesce(sign.evidence, logged_evidence)
    end as evidence,
    if(is_crash, coalesce(sign.node, if(cause = 'hang', null, named_node)), null) as node,
    coalesce(sign.rank = 'symptom', false) as is_symptom,
    if(is_other_zone or allocated_at not between started_at - 1800 and started_at, null, allocated_at) as allocated_at,
    case
        when stated_end is not null and not is_other_zone then stated_end
        -- A copy of a log is dated later than its last line.
        when grew_at is not null or last_activity < coalesce(trained_until, started_at) + 3600 then last_activity
    end as ended_at,
    is_overdue or coalesce(cause = 'hang', false) as has_hung,
    -- Python outlives many a traceback, and a job that Slurm still runs may have.
    if(is_running and coalesce(logged_ending, 'traceback') = 'traceback', slurm_trusted_until(seen_at), null)
        as held_until,
    state as slurm_state,
    name as slurm_name
from explained;
