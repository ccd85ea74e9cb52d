-- One row per job that starts midway and other job that it might carry on: the nearest few by each thing that they
-- share. A parent starts at an earlier step than its child, so no job can be its own ancestor.
create or replace temp table parent_candidates as
with traced as (
    -- An earlier namesake saved this job's checkpoint, so those that stopped short of it need no look.
    select job_id
    from ordered_jobs as job
    semi join (
        select family, position, counter, first_step, own_places, unnest(saved_steps) as step from ordered_jobs
    ) as other on other.family = job.family and other.counter = job.counter and other.step = job.resume_step
        and other.position < job.position and other.first_step < job.first_step
        and list_has_any(other.own_places, job.sought_places)
    where pinned_run is null
),

jobs as materialized (
    select
        job_id, family, pinned_run, origin, file_id, is_fresh, is_trained, is_training, is_exported, is_ordered, position,
        launch_numbers, started_at, slurm_numbers, counter, first_step, last_step, stride, cut, resume_step, saved_steps,
        path, list_min(saved_steps) as first_save, list_max(saved_steps) as last_save,
        count(*) filter (is_trained) over (partition by family order by position) as turn,
        turn - if(job_id in (from traced), 0, 32) as looks_back_to
    from ordered_jobs
),

ties as materialized (
    select
        job_id, family as tie, true as is_name, false as is_for_other_clusters, true as is_sought, true as is_offered
    from ordered_jobs
    union all
    select job_id, tie, false, is_for_other_clusters, is_sought, is_offered from family_ties
),

offers as (
    from (select job_id, tie from ties where is_offered union all select heir_id, family from heirs)
    join jobs using (job_id)
    where is_trained
),

nearest as materialized (
    select distinct
        job.job_id, other.job_id as other_id, job.family, job.family = other.family as is_same_family,
        other.position, other.started_at, other.slurm_numbers, other.first_step, other.path,
        -- No record is missing between the two. A loop that counts its interval anew in each epoch may skip almost two.
        job.cut < other.last_step + greatest(other.stride, job.stride)
        or (job.resume_step is null and job.first_step - other.last_step < 2 * least(other.stride, job.stride))
            as leaves_no_gap
    from (from ties join jobs using (job_id) where is_sought and not is_fresh) as job
    join offers as other using (tie)
    where
        -- In a long chain, most earlier jobs are out of the question.
        (
            job.family <> other.family or other.turn > job.looks_back_to or other.last_step + other.stride > job.cut
            or job.resume_step between other.first_save and other.last_save
        )
        and case
            when job.is_exported or other.is_exported then job.family = other.family and other.position < job.position
            when job.is_trained then other.first_step < job.first_step and other.counter = job.counter
            else job.is_training or job.family = other.family
        end
        and (job.is_name or job.family <> other.family)
        and not (job.is_for_other_clusters and job.origin = other.origin)
        and (job.pinned_run is null or job.pinned_run = other.pinned_run)
        and case
            when job.family = other.family
                and (job.is_ordered or job.file_id = other.file_id or job.launch_numbers <> other.launch_numbers)
                then other.position < job.position
            else coalesce(
                other.started_at <= job.started_at,
                if(job.origin = other.origin, other.slurm_numbers <= job.slurm_numbers, null),
                true
            )
        end
    qualify row_number() over (
        partition by job.job_id, tie, other.last_step + other.stride > job.cut
        order by
            list_contains(other.saved_steps, job.resume_step) is true desc,
            if(job.family = other.family, other.position, null) desc nulls last,
            abs(other.last_step - job.cut), other.started_at desc, other.slurm_numbers desc, other.position desc
    ) <= if(other.last_step + other.stride > job.cut, 12, 3)
)

select
    job_id,
    other_id,
    leaves_no_gap,
    heirs.heir_id is not null as is_heir,
    -- Of one job's candidates, the one that started last has the lowest.
    row_number() over (
        order by
            if(job_id in (select job_id from nearest where not is_same_family), null, position) desc,
            started_at desc, slurm_numbers desc, is_same_family desc, position desc, first_step desc, path desc
    ) as age
from nearest
left join heirs on heirs.heir_id = other_id and heirs.family = nearest.family;
