-- One row per job or run that has to give way to another of its name. The oldest keeps it: a later sweep does not
-- rename what came before.
select true as is_needed from wanted_names group by purpose, name having count(*) > 1 limit 1;

create or replace temp table name_suffixes as
with trained_runs as (
    select first_job from first_jobs join ordered_jobs using (job_id) where is_trained
),

marked as (
    select
        job_id,
        wanted_names.purpose,
        row_number() over namesakes as seniority,
        name || case
            when seniority = 1 then ''
            when is_copy then '@export'
            when attempt > 1 and date = '' then '@' || concat_ws('#', slurm_id, attempt)
            else '@' || coalesce(
                slurm_id, if(launch <> first_value(launch) over namesakes, nullif(launch_name, ''), null),
                nullif(process, ''), strftime(as_timestamp(opened_at), '%Y%m%d-%H%M%S'), base_name(path)
            )
        end as name
    from wanted_names
    join (select *, regexp_replace(launch, '/((offline-)?run-.*)?$', '') as launch_name from ordered_jobs) using (job_id)
    window namesakes as (
        partition by wanted_names.purpose, wanted_names.name
        order by
            is_copy, job_id not in (from trained_runs), not is_log, position, slurm_numbers, launch_numbers, path,
            attempt
    )
)

select
    job_id,
    purpose,
    name || coalesce('~' || nullif(row_number() over (partition by purpose, name order by seniority), 1), '')
        as new_name
from marked
qualify seniority > 1 or new_name <> name;
