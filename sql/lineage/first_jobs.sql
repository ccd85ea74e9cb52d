-- One row per job: the `first_job` that its run is named after, and why that one is no part of an earlier run.
-- A job is in its parent's run unless it forks, and in the run of the job that it retries.
create or replace temp table first_jobs as
with recursive jobs as materialized (
    select
        job_id, parent, family, position, is_trained, is_exported,
        has_own_launch and (has_points or tracker_id is not null) or (is_completed and has_points) as stands_alone,
        retries.other_id as retried,
        fork_clues.reason as fork_reason
    from ordered_jobs
    join ancestries using (job_id)
    left join (from retries where is_retry) as retries using (job_id)
    left join fork_clues using (job_id)
),

objections as (
    select job_id, max(turn) as turn, arg_max(reason, other_turn) filter (not could_retry) as reason
    from retries
    group by job_id
),

-- Of children that do not retry each other, one stays in the parent's run: its namesake, else the earliest.
stayers as (
    select job.job_id
    from jobs as job
    join jobs as parent on parent.job_id = job.parent
    left join objections on objections.job_id = job.job_id
    where job.is_trained and job.retried is null and job.fork_reason is null
    qualify row_number() over (partition by job.parent order by job.family <> parent.family, coalesce(turn, 1)) = 1
),

followed (job_id, leader) using key (job_id) as (
    select
        job_id,
        case
            when is_exported then eldest
            when not is_trained then coalesce(parent, if(stands_alone, job_id, neighbour))
            when job_id in (from stayers) then parent
            else coalesce(retried, job_id)
        end
    from jobs
    left join job_neighbours using (job_id)
    union all
    select followed.job_id, earlier.leader
    from followed
    join recurring.followed as earlier on earlier.job_id = followed.leader
    where earlier.leader <> followed.leader
)

select
    followed.job_id,
    arg_min(followed.job_id, (job.family <> leader.family or job.parent is distinct from leader.parent, job.position))
        over (partition by followed.leader) as first_job,
    if(
        followed.leader = followed.job_id,
        coalesce(job.fork_reason, objections.reason, if(job.parent is null, null, 'it forks from its parent')),
        null
    ) as apart_because
from followed
join jobs as job on job.job_id = followed.job_id
join jobs as leader on leader.job_id = followed.leader
left join objections on objections.job_id = followed.job_id;
