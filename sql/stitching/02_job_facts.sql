-- One row per job: what its files say about it, and the family of jobs that share its name. (Rules 1 and 2.)
create or replace temp table job_facts as
with members as (
    select shares.* exclude (part_id), named_parts.*, shares.part_id = shares.job_id as is_anchor
    from shares
    join named_parts using (part_id)
),

-- A guest's history may hold other jobs' endings and resumes, so only its checkpoint folder is taken from it.
said as (
    select
        job_id,
        list(distinct path order by path) as files,
        bool_or(says_fresh) filter (not is_guest) as says_fresh,
        bool_or(says_resumed) filter (not is_guest) as says_resumed,
        arg_max(resume_step, is_anchor) filter (not is_guest) as resume_step,
        arg_max(resume_folder, is_anchor) filter (not is_guest) as resume_folder,
        flatten(list(if(kind = 'trainer_state', [{'folder': root || '/', 'steps': []}], saves) order by part_id))
            as saves,
        -- A bar counts the whole training only for a Trainer; a home-made loop's may count one epoch.
        coalesce(arg_max(total_steps, is_anchor), if(bool_or(is_stepless), max(progress.total), null))
            as total_steps,
        max(logging_steps) as logging_steps,
        min(started_at) filter (not is_guest) as started_at,
        max(mtime) filter (to_step = no_ceiling()) as mtime,
        max(grew_at) filter (to_step = no_ceiling()) as grew_at,
        arg_max(hyperparameters, is_anchor) filter (not is_guest) as hyperparameters,
        arg_max(seed, is_anchor) filter (not is_guest) as seed,
        -- A trainer's own word that it finished outweighs a traceback in the twin; any other cause outweighs both.
        arg_max(
            {'kind': ending, 'evidence': evidence, 'mtime': mtime},
            (case ending when 'traceback' then 1 when 'completed' then 2 when 'oom' then 4 else 3 end
                - 3 * (ending in ('cancelled', 'time_limit'))::int, is_anchor)
        ) filter (ending is not null and not is_guest) as ending,
        min({'kind': ending, 'evidence': evidence, 'mtime': mtime})
            filter (ending = 'completed' and not is_guest) as completion,
        min(cut_off) filter (ending = 'traceback' and records = 0 and not is_guest) as twins_cut_off,
        max(mtime) filter (records > 0 and not is_guest) as logged_at,
        sum(records) > 0 as has_points
    from members
    group by job_id
),

counted as (
    select
        members.job_id,
        tracks.counter,
        coalesce(min(tracks.first_step) filter (not is_guest), min(tracks.first_step)) as first_step,
        max(least(
            tracks.last_step,
            members.to_step - (members.to_step - tracks.first_step) % coalesce(tracks.step_interval, 1)
        )) as last_step,
        arg_max(tracks.step_interval, (is_anchor, tracks.records)) as step_interval,
        arg_max(tracks.step_source, (is_anchor, tracks.records)) as step_source,
        min(tracks.first_time) filter (not is_guest) as trained_from,
        max(tracks.last_time) filter (not is_guest) as trained_until
    from members
    join tracks using (part_id)
    where tracks.first_step is not null and not tracks.is_stray
    group by members.job_id, tracks.counter
    qualify row_number() over (
        partition by members.job_id
        order by bool_or(is_anchor) desc, tracks.counter = '' desc, tracks.counter
    ) = 1
),

anchors as (
    select
        members.* exclude (
            says_fresh, says_resumed, resume_step, resume_folder, saves, total_steps, logging_steps, started_at,
            mtime, grew_at, hyperparameters, seed, ending, evidence, from_step, to_step, is_guest, part_id
        ),
        max(coalesce(members.declared.mtime, members.first_mtime)) over attempts as order_mtime,
        row_number() over attempts as attempt,
        lead(members.generation) over attempts as next_generation,
        nullif(split_part(members.slurm_id, '_', 2), '') as array_task,
        coalesce(is_relaunch_of(base_name(members.root), members.job_name), false) as is_named_as_root,
        patterned_name(members.root, settings.run_pattern) as patterned_name
    from members, settings
    where is_anchor
    window attempts as (
        partition by members.root, members.job_name, members.slurm_id, members.launch
        order by members.generation, members.ordinal
    )
),

-- `scope` is the folder within which `label` means one thing.
named as (
    select
        * exclude (job_id, started_at, ending),
        anchors.job_id,
        -- The first time in an appended attempt may be that of the banner before it.
        coalesce(if(ordinal > 0, trained_from, null), started_at) as started_at,
        -- Nothing in the twin undoes a training that finished all its steps.
        -- Nor does a traceback there end one that went on until Slurm cut it off.
        case
            when last_step >= total_steps and completion is not null then completion
            when ending.kind = 'traceback' and abs(twins_cut_off.time - coalesce(trained_until, logged_at)) < 600
                then {'kind': twins_cut_off.kind, 'evidence': twins_cut_off.evidence, 'mtime': ending.mtime}
            else ending
        end as ending,
        nullif(seeds_and_folds(concat_ws('/', root, job_name)) || coalesce(array_task, ''), '') as replica,
        case
            when declared.run is not null then path
            when patterned_name is not null then seeds_and_folds(root)
            when is_named_as_root or is_generic then folder_name(root)
            else root
        end as scope,
        coalesce(declared.run, patterned_name, if(is_generic and not is_named_as_root, base_name(root), job_name))
        || coalesce('[' || if(declared.run is null, array_task, null) || ']', '') as label,
        concat_ws(
            chr(0), scope, label,
            if(patterned_name is null and declared.run is null, coalesce(job_name, slurm_id), null),
            -- Unless the values show it to be a log's, a metrics file must not retire that log.
            if(is_log, null, kind),
            -- Record numbers say nothing about where a job stands in a run.
            if(counter = 'record number', anchors.job_id, null)
        ) as family
    from anchors
    join said on said.job_id = anchors.job_id
    left join counted on counted.job_id = anchors.job_id
)

select
    -- Attempts at one job follow each other, whatever its clock says.
    * replace (
        if(started_at is null, null, max(started_at) over attempts) as started_at,
        if(trained_from is null, null, greatest(trained_from, lag(trained_until) over attempts)) as trained_from
    ),
    first_step is not null
    -- A lone step 0 may be the stray one of a job that is about to resume.
    and (last_step > 0 or says_fresh or declared is not null or max(last_step) over (partition by family) = 0)
    -- Until its first optimizer step, a resumed job's other counters do not place it.
    and (counter = '' or not says_resumed or not bool_or(counter = '') over (partition by family)) as is_trained,
    coalesce(step_interval, logging_steps, max(step_interval) over (partition by family, counter), 1) as stride
from named
window attempts as (partition by path, family, root, slurm_id, launch, declared.job order by attempt)
-- Any text file has a part. It is a job if it shows training or an ending, or is a Slurm log named like one.
qualify
    has_points or says_fresh or says_resumed or ending.kind <> 'completed'
    or (slurm_id is not null and bool_or(has_points) over (partition by family));
