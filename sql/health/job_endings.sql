-- One row per job whose log gives no ending, or that Slurm knows.
-- Slurm keeps it open until `held_until`; its log can if it `may_be_open`.
create table job_endings (
    run varchar,
    job varchar,
    ending varchar,
    evidence varchar,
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
        slurm.* exclude (job, state),
        if(slurm.is_last, slurm.state, null) as state,
        position >= max(position) filter (is_tip) over (partition by run) as is_since_tip
    from changed_jobs as jobs
    left join slurm_matches as slurm using (job)
    where run in (select run from reshaped_runs)
    qualify logged_ending is null or slurm.job is not null
),

weighed as (
    select
        *,
        slurm_ending(state) as said,
        coalesce(slurm_is_running(state), false) as is_running,
        -- The log has the first cause, unless all it saw was the signal or the rewrite that Slurm explains.
        case logged_ending
            when 'cancelled' then said in ('time_limit', 'preempted', 'requeued', 'node_failure', 'oom')
            when 'requeued' then said in ('preempted', 'node_failure')
            when 'traceback' then said = 'oom'
            else logged_ending is null and (said is not null or state = 'FAILED')
        end as slurm_decides
    from known
)

select
    run,
    job,
    coalesce(if(slurm_decides, said, logged_ending), 'unknown') as ending,
    case
        when slurm_decides
            then 'Slurm reports ' || state || coalesce(', exit code ' || nullif(exit_code, '0:0'), '') || '.'
        when logged_ending is null and state = 'GONE' then 'It has left Slurm''s queue.'
    end as evidence,
    -- Python outlives many a traceback, and a job that Slurm still runs may have.
    if(is_running and coalesce(logged_ending, 'traceback') = 'traceback', slurm_trusted_until(seen_at), null)
        as held_until,
    logged_ending is null and not is_superseded and (state is null or is_running) as may_be_open,
    is_since_tip,
    state as slurm_state,
    name as slurm_name,
    work_dir,
    gpu_hours
from weighed;
