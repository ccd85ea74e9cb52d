-- One row per job that is placed by its name alone. One that died before its first step goes with its nearest namesake,
-- but does not reopen a completed run. With none, it goes with the one name that uses its checkpoint folder.
select true as is_needed from ordered_jobs where not is_trained or is_exported limit 1;

create or replace temp table job_neighbours as
with jobs as materialized (
    select
        job_id, family, position, is_trained, is_training, is_completed, is_exported,
        list_distinct(
            own_places || sought_places
            -- A bar may be all that is left of the job that wrote an orphan's checkpoint.
            || [place || '/' || case
                when not is_trained then bar_total
                when parent is null and not is_fresh then coalesce(total_steps, bar_total)
            end]
        ) as checkpoint_places
    from ordered_jobs
    join ancestries using (job_id)
),

sharers as (
    select job.job_id, arg_max(other.job_id, other.position) as sharer
    from (select *, unnest(checkpoint_places) as place from jobs where is_training and not is_trained) as job
    join (select *, unnest(checkpoint_places) as place from jobs where is_trained) as other using (place)
    group by job.job_id
    having count(distinct other.family) = 1
)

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
qualify not is_trained or is_exported;
