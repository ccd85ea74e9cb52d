-- One row per job, among its namesakes: whether it is a training, has trained, and what `order_of` needs.
create or replace temp table named_jobs as
select
    job_id, array_task, is_exported, patterned_name, scope, label, family, pinned_run, given_name,
    tracker_id is not null and count(*) over (partition by tracker_id) > 1 as keeps_tracker_id,
    started_at, trained_from, origin, launch_numbers, order_mtime, path, attempt,
    family as circle,
    if(is_exported, null, try_cast(string_split(slurm_id, '_') as bigint[])) as slurm_numbers,
    nullif(seeds_and_folds(concat_ws('/', root, job_name)) || coalesce(array_task, ''), '') as replica,
    (launch <> '' or date <> '') and patterned_name is null and not is_exported as has_own_launch,
    exists (from run_settings where stages and job_labels.label glob base_name(run)) as is_staged,
    first_step is not null
    -- A lone step 0 may be the stray one of a job that is about to resume.
    and (last_step > 0 or says_fresh or declared is not null or max(last_step) over namesakes = 0)
    -- Until its first optimizer step, a resumed job's other counters do not place it.
    and (counter = '' or not says_resumed or not bool_or(counter = '') over namesakes) as is_trained,
    coalesce(step_interval, logging_steps, max(step_interval) over (partition by family, counter), 1) as stride,
    case
        when purpose = 'results' then false
        when purpose = 'other' then bool_or(
            len([m for m in metrics if regexp_matches(m, '(?i)lr|learn|grad|train')]) > 0
            -- A checkpoint that is only evaluated has a loss too, which does not fall.
            or len([m for m in metrics if m ilike '%loss%']) > 0 and (not says_resumed or opening - closing > 3 * noise)
            -- An evaluation has rewards too: one for each episode, and they do not improve.
            or len([m for m in metrics if m ilike '%rew%']) > 0 and (step_interval > 1 or closing - opening > 3 * noise)
        ) over namesakes is true
        else coalesce(
            purpose = 'training' or says_fresh
            or bool_or(has_points and list_bool_and([is_tally(m) for m in metrics]) is not true) over namesakes
            or total_steps is not null or hyperparameters is not null or resume_step is not null
            -- A crash may have come before any sign, and its alert must not be lost.
            or ending.kind not in ('completed', 'cancelled', 'time_limit'),
            false
        )
    end as is_training
from job_labels
join job_facts using (job_id)
left join pinned_jobs using (job_id)
window namesakes as (partition by family)
-- Any text file has a part. It is a job if it shows training or an ending, or is a Slurm log named like one.
qualify
    has_points or says_fresh or says_resumed or ending.kind <> 'completed'
    or (slurm_id is not null and bool_or(has_points) over namesakes);
