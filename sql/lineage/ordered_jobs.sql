-- One row per job: all that is known of it, its `position` among its namesakes, and where it starts. The clues about
-- jobs read these rows.
create or replace temp table ordered_jobs as
with started as (
    select
        *,
        -- A loop that logs at the ends of episodes keeps no exact interval.
        is_trained and first_step <= 1.5 * stride as starts_at_zero,
        -- Steps that start over show that the checkpoint only gave initial weights.
        coalesce(starts_at_zero and resume_step > first_step + stride, false) and not is_exported as starts_over,
        coalesce(
            says_fresh or starts_over or (starts_at_zero and coalesce(resume_step, 0) = 0 and not is_exported),
            false
        ) as starts_afresh,
        -- Some scripts resume their weights but not their counter. In one file, the loss shows it.
        gauge ilike '%loss%' and says_fresh is not true and is_new_training is not true and before.file_id = file_id
        and before.gauge = gauge and opening between 0.7 * before.closing and 1.15 * before.closing
        and first_value(opening) over (partition by file_id, family order by position) > 1.5 * opening
        and opening > 0 as only_counts_anew,
        if(
            (is_staged or only_counts_anew) and is_trained and starts_afresh,
            before.last_step + (first_step = 0)::int,
            null
        ) as stage_offset
    from (
        select
            *,
            lag(if(is_trained, struct_pack(last_step, file_id, gauge, closing), null) ignore nulls)
                over (partition by family order by position) as before
        from order_of(named_jobs)
        join (
            select
                job_id, file_id, first_step, last_step, resume_step, says_fresh, is_new_training, gauge, opening, closing
            from job_facts
        ) using (job_id)
    )
),

-- Stages of a curriculum follow each other on one axis.
staged as (
    select
        job_id, position, is_ordered, starts_over, stage_offset, is_fresh,
        coalesce(
            sum(stage_offset) over (partition by family, if(is_staged, null, (file_id, fresh_starts)) order by position), 0
        )::bigint as shift
    from (
        select
            *,
            starts_afresh and stage_offset is null as is_fresh,
            count(*) filter (starts_afresh and stage_offset is null) over (partition by file_id order by position)
                as fresh_starts
        from started
    )
),

shifted as (
    select
        * replace (
            first_step + shift as first_step, last_step + shift as last_step, total_steps + shift as total_steps,
            if(stage_offset is null, resume_step + shift, null) as resume_step
        ),
        list_distinct([save.folder for save in saves if save.folder <> '']) as save_folders
    from (select * exclude (started_at, trained_from, origin, launch_numbers, order_mtime, path, attempt) from job_facts)
    join named_jobs using (job_id)
    join staged using (job_id)
),

housed as (
    select
        *,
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
    * exclude (circle, starts_over, save_folders, sought_folders),
    -- The parent keeps its steps up to here.
    case
        when is_fresh then null
        when is_exported or not is_trained then resume_step
        else least(resume_step, first_step - 1)
    end as cut,
    [absolute(folder, experiment) for folder in own_folders] as own_places,
    [absolute(folder, experiment) for folder in sought_folders] as sought_places,
    [without_relaunch(folder, job_name) for folder in sought_folders] as sought_kin,
    [without_relaunch(folder, job_name) for folder in own_folders || sought_folders] as folder_kin,
    coalesce(ending.kind = 'completed', is_trained and last_step + (first_step = shift)::int >= total_steps, false)
        as is_completed
from housed;
