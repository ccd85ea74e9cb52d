-- One row per job: all that is known of it, its `position` among its namesakes, and where it starts. The clues about
-- jobs read these rows.
create or replace temp table ordered_jobs as
with shifted as (
    select
        job_id, position, is_ordered, is_trained, starts_over, stage_offset, stage_before, resume_folder, slurm_id,
        starts_afresh and stage_offset is null as is_fresh,
        coalesce(job_stages.shift, 0) as shift,
        if(stage_offset is null, resume_step + coalesce(job_stages.shift, 0), null) as resume_step,
        list_distinct([save.folder for save in saves if save.folder <> '']) as save_folders
    from job_starts
    join job_facts using (job_id)
    left join job_stages using (job_id)
),

housed as (
    select
        job_id, position, is_ordered, stage_offset, stage_before, is_fresh, shift, resume_step,
        -- With no word on where it saves, a job is taken to save where it resumed from.
        if(len(save_folders) = 0 and resume_folder is not null and not starts_over, [resume_folder], save_folders)
            as own_folders,
        case
            when is_fresh then []
            when resume_folder is not null then [resume_folder]
            -- A folder named after this very job cannot be where it resumed from.
            else [folder for folder in save_folders if (len(slurm_id) > 2 and contains(folder, slurm_id)) is not true]
        end as sought_folders
    from shifted
)

select
    facts.* exclude (started_at, trained_from, origin, launch_numbers, order_mtime, path, attempt, resume_step)
        replace (first_step + shift as first_step, last_step + shift as last_step, total_steps + shift as total_steps),
    named_jobs.* exclude (job_id, circle),
    housed.* exclude (job_id, sought_folders),
    -- The parent keeps its steps up to here.
    case
        when is_fresh then null
        when is_exported or not is_trained then housed.resume_step
        else least(housed.resume_step, facts.first_step + shift - 1)
    end as cut,
    flatten([save.steps for save in saves]) as saved_steps,
    [absolute(folder, experiment) for folder in own_folders] as own_places,
    [absolute(folder, experiment) for folder in sought_folders] as sought_places,
    [without_relaunch(folder, job_name) for folder in sought_folders] as sought_kin,
    [without_relaunch(folder, job_name) for folder in own_folders || sought_folders] as folder_kin,
    coalesce(
        ending.kind = 'completed',
        is_trained and facts.last_step + (facts.first_step = 0)::int >= facts.total_steps,
        false
    ) as is_completed
from housed
join job_facts as facts using (job_id)
join named_jobs using (job_id);
