-- One row per job: the `first_job` that its run is named after, and why that one is no part of an earlier run.
-- A job is in its parent's run unless it forks, and in the run of the job that it retries.
create or replace temp table first_jobs as
with recursive jobs as materialized (
    select
        job_id, parent, family, position, is_trained, is_training, is_completed, is_exported,
        list_distinct(
            own_places || sought_places
            -- A bar may be all that is left of the job that wrote an orphan's checkpoint.
            || [place || '/' || case
                when not is_trained then bar_total
                when parent is null and not is_fresh then coalesce(total_steps, bar_total)
            end]
        ) as checkpoint_places,
        has_own_launch and (has_points or tracker_id is not null) as stands_alone,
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

sharers as (
    select job.job_id, arg_max(other.job_id, other.position) as sharer
    from (select *, unnest(checkpoint_places) as place from jobs where is_training and not is_trained) as job
    join (select *, unnest(checkpoint_places) as place from jobs where is_trained) as other using (place)
    group by job.job_id
    having count(distinct other.family) = 1
),

-- A job that died before its first step goes with its nearest namesake, but does not reopen a completed run.
-- With none, it goes with the one name that uses its checkpoint folder.
neighbours as (
    select
        job_id,
        coalesce(
            if(lag(if(is_trained, is_completed, null) ignore nulls) over namesakes, null, previous),
            lead(if(is_trained, job_id, null) ignore nulls) over namesakes,
            if(previous is null, sharer, null),
            first_value(job_id) over (partition by family, previous, is_trained order by position)
        ) as neighbour,
        first_value(job_id) over namesakes as eldest
    from (
        select *, lag(if(is_trained, job_id, null) ignore nulls) over (partition by family order by position) as previous
        from jobs
        left join sharers using (job_id)
    )
    window namesakes as (partition by family order by position)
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
    join neighbours using (job_id)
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
