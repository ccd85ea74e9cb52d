-- One row per job and thing that it shares with a job of another name. A tie counts once some job has it as its own.
-- It leads from a job by which it `is_sought` to one by which it `is_offered`.
-- Among namesakes, the name finds all that these do.
select true as is_needed from ordered_jobs having min(family) < max(family) limit 1;

create or replace temp table family_ties as
with offered as (
    select
        job_id, family, true as is_own,
        unnest(
            ['kin' || wider_kin, 'pin' || pinned_run, 'tracker' || tracker_id, 'home' || base_name(experiment)]
            -- Two clusters have different paths down to an experiment.
            || [case when (select min(origin) < max(origin) from ordered_jobs) then
                'cluster' || base_name(experiment) || '/' || label
            end]
            || ['file' || file for file in shared_files]
            || ['checkpoint' || place for place in list_distinct(own_places || sought_places)]
        ) as tie
    from ordered_jobs
    union all
    select
        job_id, family, false,
        unnest(
            ['kin' || nullif(without_last_word(wider_kin), wider_kin)]
            || ['home' || name for name in folders_named_by(resume_folder, experiment)]
        )
    from ordered_jobs
)

select
    job_id, hash(tie) as tie, starts_with(offered.tie, 'cluster') as is_for_other_clusters,
    not (starts_with(offered.tie, 'home') and is_own) as is_sought,
    not starts_with(offered.tie, 'home') or is_own as is_offered
from offered
where offered.tie is not null
window sharers as (partition by offered.tie)
qualify min(family) over sharers < max(family) over sharers and bool_or(is_own) over sharers;
