-- One row per candidate, with all that is known of the `job` and the `other`. The `parent_*` clues read it.
create or replace temp table parent_pairs as
with jobs as not materialized (
    -- These only served to find, order and name the job.
    select * exclude (
        files, path, root, kind, declared, ending, scope, project, process, purpose, twin_key, patterned_name,
        tracker_name, generation, ordinal, attempt, next_generation, position, is_ordered, launch_numbers,
        slurm_numbers, order_mtime, mtime, grew_at, opened_at, bar_total, logging_steps, step_interval, step_source,
        saved_steps, is_new_training, is_training
    )
    from ordered_jobs
)

select
    job,
    other,
    age,
    job.family = other.family or is_heir or coalesce(job.pinned_run = other.pinned_run, false)
        or (job.origin <> other.origin and job.label = other.label
            and base_name(job.experiment) = base_name(other.experiment)) is true as is_namesake,
    coalesce(other.first_step <= job.cut and leaves_no_gap, false) as reaches,
    job.has_own_launch and job.launch || job.date <> other.launch || other.date as is_another_launch,
    -- The files of launch folders are named alike whatever they train.
    is_namesake and not is_another_launch as is_surely_named
from parent_candidates as candidates
join jobs as job on job.job_id = candidates.job_id
join jobs as other on other.job_id = candidates.other_id;
