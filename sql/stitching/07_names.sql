-- One row per job: its name, and that of the run it would found. A name takes as many of the folders above it
-- as it needs to be unique.
create or replace temp table names as
with wanted as (
    select
        job_id,
        'job' as purpose,
        folder_name(root) as scope,
        base_name(root) || '/' || concat_ws(
            '_', coalesce(job_name, 'slurm'), slurm_id,
            if(is_dated or contains(launch, '/') and is_log and declared is null or launch like 'attempt%',
                regexp_extract(launch, '\d[^/]*'), null)
        ) || if(attempt > 1, '#' || attempt, '') as label,
        false as is_copy
    from job_facts
    union all
    select job_id, 'run', scope, label, declared.run is not null
    from job_facts
    where job_id in (select founder from founders)
),

places as (
    select distinct purpose, label, scope from wanted where not is_copy
),

prefixes as (
    select purpose, label, scope, arg_min(prefix, depth) as prefix
    from (
        select *, path_tail(scope, depth) as prefix
        from (
            select
                *,
                unnest(range(if(count_scopes = 1, 1, len(string_split(scope, '/')) + 1))) as depth
            from (select *, count(*) over (partition by purpose, label) as count_scopes from places)
        )
        qualify count(*) over (partition by purpose, label, depth, prefix) = 1
    )
    group by all
),

prefixed as (
    select
        wanted.job_id,
        wanted.purpose,
        wanted.is_copy,
        if(wanted.is_copy, '', coalesce(prefixes.prefix, wanted.scope || '/')) || wanted.label as name
    from wanted
    left join prefixes using (purpose, label, scope)
),

trained_runs as (
    select founders.founder from founders join nodes using (node) where nodes.is_trained
),

-- Of runs that still share a name, the oldest keeps it: a later sweep does not rename what came before.
marked as (
    select
        prefixed.job_id,
        prefixed.purpose,
        row_number() over namesakes as seniority,
        prefixed.name || case
            when seniority = 1 then ''
            when prefixed.is_copy then '@export'
            when job_facts.attempt > 1 then '@' || concat_ws('#', job_facts.slurm_id, job_facts.attempt)
            else '@' || coalesce(job_facts.slurm_id, base_name(job_facts.path))
        end as name
    from prefixed
    join job_facts using (job_id)
    join nodes on nodes.node = prefixed.job_id
    window namesakes as (
        partition by prefixed.purpose, prefixed.name
        order by
            prefixed.is_copy, prefixed.job_id not in (from trained_runs), not job_facts.is_log, nodes.position,
            try_cast(job_facts.slurm_id as bigint), job_facts.path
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
