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
        jobs.*,
        job_signs.* exclude (job, ended_at),
        slurm.* exclude (job, state),
        if(slurm.is_last, slurm.state, null) as state,
        coalesce(job_signs.ended_at, if(slurm.is_last, released_at, null)) as stated_end,
        position >= max(position) filter (is_tip) over (partition by run) as is_since_tip
    from changed_jobs as jobs
    left join job_signs using (job)
    left join slurm_matches as slurm using (job)
    where run in (select run from reshaped_runs)
),

weighed as (
    select
        *,
        slurm_ending(state) as said,
        coalesce(slurm_is_running(state), false) as is_running,
        -- The log has the first cause, unless all it saw was the signal or the rewrite that Slurm explains.
        coalesce(case logged_ending
            when 'cancelled' then said in ('time_limit', 'preempted', 'requeued', 'node_failure', 'oom')
            when 'requeued' then said in ('preempted', 'node_failure')
            when 'traceback' then said = 'oom' or (said = 'node_failure' and sign.rank = 'symptom')
            when 'nccl' then said in ('oom', 'node_failure') and sign.rank = 'symptom'
            else logged_ending is null and (said is not null or state = 'FAILED')
        end, false) as slurm_decides,
        coalesce(if(slurm_decides, said, coalesce(sign.ending, logged_ending)), 'unknown') as ending,
        stated_end - trained_until as silence
    from known
),

-- A trainer and Slurm may print in different time zones. That shows as the same silence at the end of each job, or as
-- one that lasts into the next job.
timed as (
    select
        *,
        silence > 3 * patience and (
            count(*) over (partition by run, round(silence / 1800)) > 1 and abs(silence - 1800 * round(silence / 1800)) < patience
            or stated_end > lead(started_at) over (partition by run order by position) + 60
        ) as is_other_zone,
        coalesce(
            silence > 3 * patience and is_other_zone is not true and ending not in ('completed', 'unknown')
            and not coalesce(last_step + step_interval >= total_steps, false),
            false
        ) as is_overdue
    from weighed
    left join (select run, patience from run_paces) using (run)
)

select
    run, job, ending, may_be_open, is_since_tip, work_dir, gpu_hours,
    case
        when slurm_decides
            then 'Slurm reports ' || state || coalesce(', exit code ' || nullif(exit_code, '0:0'), '') || '.'
        when logged_ending is null and state = 'GONE' then 'It has left Slurm''s queue.'
        else coalesce(sign.evidence, logged_evidence)
    end as evidence,
    case
        when slurm_decides and said = 'oom' then 'host_memory'
        when is_overdue and not is_crash(ending, state) then 'hang'
        when slurm_decides then null
        -- An earlier release stored no cause, and the log may be gone.
        when sign.rank is null then cause_of_old(ending, logged_evidence)
        else sign.cause
    end as cause,
    if(is_crash(ending, state), coalesce(sign.node, if(cause = 'hang', null, named_node)), null) as node,
    coalesce(sign.rank = 'symptom', false) as is_symptom,
    if(is_other_zone or allocated_at not between started_at - 1800 and started_at, null, allocated_at) as allocated_at,
    case
        when stated_end is not null and is_other_zone is not true then stated_end
        -- A copy of a log is dated later than its last line.
        when grew_at is not null or last_activity < coalesce(trained_until, started_at) + 3600 then last_activity
    end as ended_at,
    is_overdue or coalesce(cause = 'hang', false) as has_hung,
    -- Python outlives many a traceback, and a job that Slurm still runs may have.
    if(is_running and coalesce(logged_ending, 'traceback') = 'traceback', slurm_trusted_until(seen_at), null)
        as held_until,
    state as slurm_state,
    name as slurm_name
from (select *, logged_ending is null and not is_superseded and (state is null or is_running) as may_be_open from timed);
