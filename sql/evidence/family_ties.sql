-- One row per job and thing that it shares with a job of another name.
-- Among namesakes, the name finds all that these do.
select true as is_needed from ordered_jobs having min(family) < max(family) limit 1;

create or replace temp table family_ties as
select job_id, hash(tie) as tie, starts_with(tie, 'cluster') as is_for_other_clusters
from (
    select
        job_id,
        family,
        unnest(
            ['kin' || wider_kin, 'pin' || pinned_run, 'tracker' || tracker_id]
            -- Two clusters have different paths down to an experiment.
            || [case when (select min(origin) < max(origin) from ordered_jobs) then
                'cluster' || base_name(experiment) || '/' || label
            end]
            || ['file' || file for file in shared_files]
            || ['checkpoint' || place for place in list_distinct(own_places || sought_places)]
        ) as tie
    from ordered_jobs
) as offered
where offered.tie is not null
window sharers as (partition by offered.tie)
qualify min(family) over sharers < max(family) over sharers;
