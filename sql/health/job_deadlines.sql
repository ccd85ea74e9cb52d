-- One row per open job: when it counts as stalled, and when it is given up for ended.
create table job_deadlines (run varchar, job varchar, stalls_at double, open_until double);

delete from job_deadlines where run in (select run from changed_runs);

select true as is_needed from job_endings where may_be_open or held_until is not null limit 1;

insert into job_deadlines by name
select
    run,
    job,
    if(can_stall, overdue_at, null) as stalls_at,
    greatest(held_until, case
        when not may_be_open then null
        when can_stall then last_activity + greatest(24 * 3600, 3 * patience)
        else coalesce(overdue_at, last_activity + 2 * 3600)
    end) as open_until
from (
    select
        run, job, last_activity, patience, held_until, may_be_open,
        case
            when slurm_is_paused(slurm_state) then null
            -- A log that goes on printing without a step gets longer, as it may be evaluating.
            when is_tip and patience is not null then least(last_activity + patience, stepped_at + 3 * patience)
            when held_until is not null or patience is not null then last_activity + greatest(2 * 3600, patience)
        end as overdue_at,
        -- A metrics file ends with no word, so its silence is a stall only if steps are known to be left.
        overdue_at is not null and (held_until is not null or is_console or last_step < total_steps) as can_stall
    from changed_jobs
    join job_endings using (run, job)
    left join run_paces using (run)
    where may_be_open or held_until is not null
);
