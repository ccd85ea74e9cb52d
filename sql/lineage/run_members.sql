-- One row per job, under its run as `circle`, with what `order_of` needs.
create or replace temp table run_members as
select
    job.job_id, coalesce(job.pinned_run, names.run) as circle, job.pinned_run is not null as is_pinned,
    job.is_trained, job.has_points, parent, len(line) as depth,
    job.started_at, job.slurm_numbers, job.origin, job.launch_numbers, job.order_mtime,
    job.path, job.attempt
from ordered_jobs as job
join first_jobs using (job_id)
join ancestries using (job_id)
join names on names.job_id = first_jobs.first_job;
