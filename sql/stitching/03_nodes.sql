-- One row per job, and one more for a job that the configuration pins: its place in the order. (Rules 3, 4, 6.)
-- A clan is all the jobs that could share a run. Pinned jobs form one of their own, as negative nodes.
create or replace temp table nodes as
with recursive placed as (
    select
        *,
        -- Steps that start over show that the checkpoint only gave initial weights.
        coalesce(is_trained and first_step <= stride and resume_step > first_step + stride, false)
        and declared.run is null as starts_over,
        list_distinct([save.folder for save in saves if save.folder <> '']) as save_folders,
        -- With no word on where it saves, a job is taken to save where it resumed from.
        if(len(save_folders) = 0 and resume_folder is not null and not starts_over, [resume_folder], save_folders)
            as own_folders,
        coalesce(
            says_fresh or starts_over
            or (is_trained and first_step <= stride and coalesce(resume_step, 0) = 0 and declared.run is null),
            false
        ) as is_fresh,
        case
            when is_fresh then []
            when resume_folder is not null then [resume_folder]
            -- A folder named after this very job cannot be where it resumed from.
            else [folder for folder in save_folders if (len(slurm_id) > 2 and contains(folder, slurm_id)) is not true]
        end as sought_folders
    from job_facts
),

links as (
    select distinct seeker.family as one, owner.family as other
    from (select distinct family, place_of(unnest(sought_folders), root) as place from placed) as seeker
    join (select distinct family, place_of(unnest(own_folders), root) as place from placed) as owner using (place)
    where seeker.family <> owner.family
),

clans (family, clan) using key (family) as (
    select distinct family, family from placed
    union all
    select edges.other, min(clans.clan)
    from clans
    join (from links union select other, one from links) as edges on edges.one = clans.family
    join recurring.clans as known on known.family = edges.other
    where clans.clan < known.clan
    group by edges.other
),

pin_candidates as (
    select
        placed.job_id,
        run_settings.run,
        len([pin for pin in run_settings.jobs if names_job(pin, placed.slurm_id, placed.attempt, placed.path)]) > 0
            as is_by_job,
        len([pin for pin in run_settings.roots if is_pinned_by(placed.root, pin)]) > 0 as is_by_root
    from placed, run_settings
),

pins as (
    select job_id, arg_min(run, (not is_by_job, run)) as run
    from pin_candidates
    where is_by_job or is_by_root
    group by job_id
),

members as (
    select placed.*, job_id as node, clans.clan, null as pinned_run,
        base_name(split_part(pins.run, '@', 1)) <> placed.label as is_moved
    from placed join clans using (family) left join pins using (job_id)
    union all by name
    select placed.* replace ('pinned:' || pins.run as family), -job_id as node, 'pinned:' || pins.run as clan,
        pins.run as pinned_run
    from placed join pins using (job_id)
),

-- Only jobs that trained choose the basis of the order: a log that has just been created must not flip it.
keyed as (
    select
        *,
        try_cast(string_split(slurm_id, '_') as bigint[]) as slurm_numbers,
        bool_and(started_at is not null or not is_trained) over (partition by clan) as all_have_times,
        bool_and((slurm_numbers[1] is not null or not is_trained) and declared.run is null) over (partition by clan)
            as all_have_ids
    from members
),

roughly_ordered as (
    select
        *,
        row_number() over (
            partition by clan
            order by if(all_have_ids, slurm_numbers, null), order_mtime, natural_order(path), attempt
        ) as rough_position
    from keyed
),

timed as (
    select
        *,
        if(all_have_times, coalesce(started_at, max(started_at) over so_far, 0), null) as order_time
    from roughly_ordered
    window so_far as (partition by clan order by rough_position)
)

select
    node,
    job_id,
    clan,
    family,
    root,
    slurm_id,
    pinned_run,
    coalesce(is_moved, false) as is_moved,
    row_number() over (partition by clan order by order_time, rough_position) as position,
    declared.run is not null as is_exported,
    pinned_run is not null or is_exported as is_settled,
    job_name is null as is_nameless,
    is_dated and patterned_name is null as is_dated,
    is_new_training,
    is_trained,
    is_fresh,
    first_step,
    last_step,
    stride,
    resume_step,
    resume_folder,
    -- The parent keeps its steps up to here.
    case
        when is_fresh then null
        when is_exported or not is_trained then resume_step
        else least(resume_step, first_step - 1)
    end as cut,
    saves,
    own_folders,
    [place_of(folder, root) for folder in own_folders] as own_places,
    [place_of(folder, root) for folder in sought_folders] as sought_places,
    [without_relaunch(folder, job_name) for folder in sought_folders] as sought_kin,
    [without_relaunch(folder, job_name) for folder in own_folders || sought_folders] as folder_kin,
    hyperparameters,
    seed,
    replica,
    trained_from,
    trained_until,
    coalesce(ending.kind = 'completed', is_trained and last_step + (first_step = 0)::int >= total_steps, false)
        as is_completed
from timed;
