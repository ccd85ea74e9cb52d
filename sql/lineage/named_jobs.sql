-- One row per job: the `label` that would name its run, and its `family` of namesakes.
-- `scope` is the folder within which the label means one thing.
create or replace temp table named_jobs as
with described as (
    select
        *,
        if(declared.run is null, nullif(split_part(slurm_id, '_', 2), ''), null) as array_task,
        declared.run is not null as is_exported,
        coalesce(is_relaunch_of(base_name(experiment), job_name), false) as is_named_as_folder,
        coalesce(patterned_name(root, run_pattern), patterned_name(experiment, run_pattern)) as patterned_name,
        -- W&B makes up a name such as `dainty-sky-3` for each launch that is given none. Scripts add a date or an id.
        nullif(regexp_replace(tracker_name, '^[a-z]+-[a-z]+-\d+$|[-_]?(20\d\d-\d\d-\d\d|\d{6})[-_:T\d]*$', ''), '')
            as given_name
    from job_facts, settings
),

-- A log goes by its tracker's name only where the folder holds several.
tracker_names as (
    select
        job_id,
        case
            when launch <> '' or not is_log then tracker_name
            when min(given_name) over folders < max(given_name) over folders then given_name
        end as tracked_as
    from described
    window folders as (partition by experiment)
),

labels as (
    select
        *,
        case
            when is_exported then path
            when patterned_name is not null then seeds_and_folds(root)
            when is_named_as_folder or (is_generic and tracked_as is null) then folder_name(experiment)
            else experiment
        end as scope,
        coalesce(
            declared.run, patterned_name, if(is_generic, tracked_as, null),
            if(is_generic and not is_named_as_folder, base_name(experiment), job_name)
        ) || coalesce('[' || array_task || ']', '') as label
    from described
    join tracker_names using (job_id)
),

labelled as (
    select
        *,
        concat_ws(
            chr(0), scope, label,
            case
                when patterned_name is not null or is_exported then null
                when job_name is not null or given_name is not null then coalesce(job_name, given_name)
                -- Jobs with no name that died of one error before any step are one failure, many times over.
                when not has_points and ending.kind = 'traceback' then regexp_replace(ending.evidence, '\d+', '', 'g')
                else slurm_id
            end,
            -- Unless the values show it to be a log's, a metrics file must not retire that log.
            if(is_log, null, kind),
            if(counter = record_counter(), job_id, null)
        ) as family
    from labels
),

pins as (
    select job_id, arg_min(run, (not is_by_job, run)) as pinned_run
    from (
        select
            job_id, run,
            len([pin for pin in jobs if names_job(pin, slurm_id, attempt, path)]) > 0 as is_by_job,
            len([pin for pin in roots if names_folder(pin, root, experiment)]) > 0 as is_by_root
        from job_facts, run_settings
    )
    where is_by_job or is_by_root
    group by job_id
)

select
    job_id, array_task, is_exported, patterned_name, scope, label, family, pinned_run, given_name,
    tracker_id is not null and count(*) over (partition by tracker_id) > 1 as keeps_tracker_id,
    -- Attempts at one job follow each other, whatever its clock says.
    if(labelled.started_at is null, null, max(labelled.started_at) over attempts) as started_at,
    if(labelled.trained_from is null, null, greatest(labelled.trained_from, lag(trained_until) over attempts))
        as trained_from,
    origin, launch_numbers, order_mtime, path, attempt,
    family as circle,
    if(is_exported, null, try_cast(string_split(slurm_id, '_') as bigint[])) as slurm_numbers,
    nullif(seeds_and_folds(concat_ws('/', root, job_name)) || coalesce(array_task, ''), '') as replica,
    (launch <> '' or date <> '') and patterned_name is null and not is_exported as has_own_launch,
    exists (from run_settings where stages and labelled.label glob base_name(run)) as is_staged,
    first_step is not null
    -- A lone step 0 may be the stray one of a job that is about to resume.
    and (last_step > 0 or says_fresh or declared is not null or max(last_step) over namesakes = 0)
    -- Until its first optimizer step, a resumed job's other counters do not place it.
    and (counter = '' or not says_resumed or not bool_or(counter = '') over namesakes) as is_trained,
    coalesce(step_interval, logging_steps, max(step_interval) over (partition by family, counter), 1) as stride,
    case
        when purpose = 'other'
            then bool_or(len([m for m in metrics if regexp_matches(m, '(?i)loss|rew|lr|learn|grad|train')]) > 0)
                over namesakes is true
        else coalesce(
            purpose = 'training' or bool_or(has_points) over namesakes or says_fresh
            or total_steps is not null or hyperparameters is not null or resume_step is not null
            -- A crash may have come before any sign, and its alert must not be lost.
            or ending.kind not in ('completed', 'cancelled', 'time_limit'),
            false
        )
    end as is_training
from labelled
left join pins using (job_id)
window
    namesakes as (partition by family),
    attempts as (partition by file_id, family, declared.job order by attempt)
-- Any text file has a part. It is a job if it shows training or an ending, or is a Slurm log named like one.
qualify
    has_points or says_fresh or says_resumed or ending.kind <> 'completed'
    or (slurm_id is not null and bool_or(has_points) over namesakes);
