-- One row per job, with what its file says of it. Names change as namesakes turn up; `job_key` does not.
create or replace view filed_jobs as
select
    stitched_jobs.*,
    concat_ws('.', files.file_id, stitched_jobs.slurm_id, stitched_jobs.attempt) as job_key,
    files.real_path,
    files.kind = 'console' as is_console,
    files.mtime_ns / 1e9 as mtime,
    files.grew_at
from stitched_jobs
left join files on files.path = stitched_jobs.file;
