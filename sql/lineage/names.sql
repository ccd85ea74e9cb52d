-- One row per job: its name, and that of the run that it begins, if it does. A name takes as many of the folders above
-- it as it needs to be unique.
create or replace temp table names as
with wanted as materialized (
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
),

places as (
    select distinct purpose, label, scope from wanted where not is_copy
),

prefixes as (
    select purpose, label, scope, arg_min(prefix, depth) as prefix
    from (
        select *, path_tail(scope, depth) as prefix
        from (
            select *, unnest(range(if(count_scopes = 1, 1, len(string_split(scope, '/')) + 1))) as depth
            from (select *, count(*) over (partition by purpose, label) as count_scopes from places)
        )
        qualify count(*) over (partition by purpose, label, depth, prefix) = 1
    )
    group by all
),

prefixed as (
    select
        job_id, purpose, is_copy,
        if(is_copy, '', coalesce(prefixes.prefix, wanted.scope || '/')) || label as name
    from wanted
    left join prefixes using (purpose, label, scope)
),

trained_runs as (
    select first_job from first_jobs join ordered_jobs using (job_id) where is_trained
),

-- Of runs that still share a name, the oldest keeps it: a later sweep does not rename what came before.
marked as (
    select
        job_id,
        prefixed.purpose,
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
    from prefixed
    join (select *, regexp_replace(launch, '/((offline-)?run-.*)?$', '') as launch_name from ordered_jobs) using (job_id)
    window namesakes as (
        partition by prefixed.purpose, prefixed.name
        order by
            is_copy, job_id not in (from trained_runs), not is_log, position, slurm_numbers, launch_numbers, path,
            attempt
    )
),

numbered as (
    select
        job_id,
        purpose,
        name || coalesce('~' || nullif(row_number() over (partition by purpose, name order by seniority), 1), '')
            as name
    from marked
)

select job_id, any_value(name) filter (purpose = 'job') as job, any_value(name) filter (purpose = 'run') as run
from numbered
group by job_id;
