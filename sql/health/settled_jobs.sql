-- One row per job of a reshaped run, with the ending that it has or will have once it is no longer open.
create or replace temp table settled_jobs as
select
    * exclude (slurm_name, files, homes, parent_reason, doubt, project, logged_evidence, real_path, mtime, grew_at),
    coalesce(slurm_name, job_name) as slurm_name,
    is_crash(ending, slurm_state) as is_crash,
    job_title(slurm_id, file, attempt) as title,
    coalesce(last_step, resumed_at) as step,
    coalesce(resumed_at, greatest(first_step - step_interval, 0)) as start_step
from changed_jobs
join job_endings using (run, job)
where run in (select run from reshaped_runs);
