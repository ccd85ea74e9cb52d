-- One row per job that the configuration puts in a run, by itself or with its root.
select true as is_needed from run_settings where len(roots) + len(jobs) > 0 limit 1;

create or replace temp table pinned_jobs as
select job_id, arg_min(run, (not is_by_job, run)) as pinned_run
from (
    select
        job_id, run,
        len([pin for pin in jobs if names_job(pin, slurm_id, attempt, path)]) > 0 as is_by_job,
        len([pin for pin in roots if names_folder(pin, root, experiment)]) > 0 as is_by_root
    from job_facts, run_settings
)
where is_by_job or is_by_root
group by job_id;
