-- One row per job: the `label` that would name its run, and its `family` of namesakes.
-- `scope` is the folder within which the label means one thing.
create or replace temp table job_labels as
with described as (
    select
        job_id, path, root, experiment, launch, kind, is_log, is_generic, job_name, slurm_id, tracker_name, counter,
        has_points, ending, declared.run as declared_run,
        declared.run is not null as is_exported,
        if(declared.run is null, nullif(split_part(slurm_id, '_', 2), ''), null) as array_task,
        coalesce(is_relaunch_of(base_name(experiment), job_name), false) as is_named_as_folder,
        coalesce(by_root, by_experiment) as patterned_name,
        -- W&B makes up a name such as `dainty-sky-3` for each launch that is given none. Scripts add a date or an id.
        nullif(regexp_replace(tracker_name, '^[a-z]+-[a-z]+-\d+$|[-_]?(20\d\d-\d\d-\d\d|\d{6})[-_:T\d]*$', ''), '')
            as given_name
    from job_facts
    left join patterned_names on part_id = job_id
),

-- A log goes by its tracker's name only where the folder holds several.
tracked as (
    select
        *,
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
            declared_run, patterned_name, if(is_generic, tracked_as, null),
            if(is_generic and not is_named_as_folder, base_name(experiment), job_name)
        ) || coalesce('[' || array_task || ']', '') as label
    from tracked
)

select
    job_id, array_task, is_exported, patterned_name, given_name, scope, label,
    md5_number_lower(concat_ws(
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
    )) as family
from labels;
