-- One row per job: what its files say about it.
create or replace temp table job_facts as
with said as (
    select
        job_id,
        bool_or(says_fresh) as says_fresh,
        bool_or(says_resumed) as says_resumed,
        arg_min(resume_step, seniority) as resume_step,
        arg_min(resume_folder, seniority) as resume_folder,
        min(coalesce(started_at, opened_at)) as started_at,
        arg_min(hyperparameters, seniority) as hyperparameters,
        arg_min(seed, seniority) as seed,
        min(if(ending = 'completed', {'kind': ending, 'evidence': evidence, 'mtime': mtime}, null)) as completion,
        min(if(ending = 'traceback' and records = 0, cut_off, null)) as twins_cut_off,
        max(if(records > 0, mtime, null)) as logged_at
    from job_parts
    join scoped_parts using (part_id)
    -- A side file may hold other jobs' endings and resumes.
    where not is_side_file
    group by job_id
),

-- A `filter` on one of so many aggregates would copy the arguments of all.
shown as (
    select
        job_id,
        list_sort(list_distinct(list(path))) as files,
        list_distinct(list(if(is_side_file and (from_step > no_floor() or to_step < no_ceiling()), file_id, null)))
            as shared_files,
        -- Ray's driver log takes the name that the job's own log has.
        arg_min(
            struct_pack(job_name, kin_name, is_generic, is_log, purpose, says_resume),
            (is_side_file, not is_log, slurm_id is null, job_name is null or declared is not null, seniority)
        ) as naming,
        arg_min(slurm_id, seniority) as slurm_id,
        -- A W&B folder's name tells the run id, even if only the console's copy is left in it.
        arg_min(coalesce(tracker_id, nullif(regexp_extract(launch, 'run-\d{8}_\d{6}-([^/]+)', 1), '')), seniority)
            as tracker_id,
        -- A tracker names the run only if the job has no log outside its folder.
        case
            when arg_min(launch, seniority) = arg_min(launch, if(tracker_name is null, null, seniority))
                then arg_min(tracker_name, seniority)
        end as tracker_name,
        arg_min(subject, seniority) as subject,
        arg_min(outputs, seniority) as outputs,
        flatten([
            own.saves for own in list_sort(list({
                'seniority': seniority,
                'saves': if(kind = 'trainer_state', [{'folder': root || '/', 'steps': []}], saves)
            }))
        ]) as saves,
        -- A bar counts the whole training only for a Trainer; a home-made loop's may count one epoch.
        coalesce(arg_min(total_steps, seniority), if(bool_or(is_stepless), max(progress.total), null)) as total_steps,
        max(if(progress.step > 0, progress.total, null)) as bar_total,
        max(logging_steps) as logging_steps,
        max(if(to_step = no_ceiling(), mtime, null)) as mtime,
        max(if(to_step = no_ceiling(), grew_at, null)) as grew_at,
        -- A trainer's own word that it finished outweighs a traceback in the twin; any other cause outweighs both.
        arg_max(
            case when ending is not null and (not is_side_file or to_step = no_ceiling()) then
                {'kind': ending, 'evidence': evidence, 'mtime': mtime}
            end,
            (
                not is_side_file,
                case ending when 'traceback' then 1 when 'completed' then 2 when 'oom' then 4 else 3 end
                - 3 * (ending in ('cancelled', 'time_limit'))::int,
                -seniority
            )
        ) as ending,
        sum(records) > 0 as has_points
    from job_parts
    join scoped_parts using (part_id)
    group by job_id
),

main_counters as (
    select job_id, arg_min(counter, (part_id <> job_id, counter <> '', counter)) as counter
    from job_tracks
    where first_step is not null and not is_stray and split is null
    group by job_id
),

counted as (
    select
        job_id,
        counter,
        -- An event file starts with its job. Other side files may hold the history of jobs whose logs are gone.
        coalesce(
            least(min(first_step) filter (not is_side_file), min(events_from) filter (is_side_file)),
            min(first_step)
        ) as first_step,
        max(least(last_step, to_step - (to_step - first_step) % coalesce(step_interval, 1))) as last_step,
        arg_min(step_interval, seniority) as step_interval,
        arg_min(step_source, seniority) as step_source,
        coalesce(min(first_time) filter (not is_side_file), min(first_time) filter (is_of_one_process)) as trained_from,
        coalesce(max(last_time) filter (not is_side_file), max(last_time) filter (is_of_one_process)) as trained_until
    from job_tracks
    join main_counters using (job_id, counter)
    where job_tracks.first_step is not null and not is_stray and split is null
    group by job_id, counter
),

leaders as (
    select
        part_id as job_id, file_id, path, origin, kind, declared, generation, ordinal, is_new_training,
        root, experiment, project, place, kin, wider_kin, launch, launch_numbers, date, opened_at, process, twin_key,
        metrics, gauge, opening, closing, noise,
        -- `later_attempts.sql` corrects these where a file holds several jobs.
        coalesce(declared.mtime, first_mtime) as order_mtime, 1 as attempt, null::integer as next_generation
    from scoped_parts
)

select
    leaders.*,
    unnest(naming),
    shown.* exclude (job_id, naming, ending),
    said.* exclude (job_id, started_at, completion, twins_cut_off, logged_at),
    counted.* exclude (job_id),
    -- The first time in an appended attempt may be that of the banner before it.
    least(if(ordinal > 0 and trained_from is not null, null, started_at), trained_from) as started_at,
    -- Nothing in the twin undoes a training that finished all its steps.
    -- Nor does a traceback there end one that went on until Slurm cut it off.
    case
        when last_step >= total_steps and completion is not null then completion
        when ending.kind = 'traceback' and abs(twins_cut_off.time - coalesce(trained_until, logged_at)) < 600
            then {'kind': twins_cut_off.kind, 'evidence': twins_cut_off.evidence, 'mtime': ending.mtime}
        else ending
    end as ending
from leaders
join said using (job_id)
join shown using (job_id)
left join counted using (job_id);
