-- One row per job, and one per run under the job that begins it: the `name` that it would like to have.
-- Its `label` means one thing only within its `scope`.
create or replace temp table wanted_names as
select *, label as name
from (
    select
        job_id,
        'job' as purpose,
        folder_name(if(launch = '', root, experiment)) as scope,
        if(launch = '' or root = experiment, base_name(root) || '/', base_name(experiment) || '/' || launch)
        || concat_ws('_', coalesce(job_name, 'slurm'), slurm_id, if(is_log, nullif(date, ''), null))
        || if(attempt > 1, '#' || attempt, '') as label,
        false as is_copy
    from ordered_jobs
    union all
    select job_id, 'run', scope, label, is_exported
    from ordered_jobs
    where job_id in (select first_job from first_jobs)
);
