-- One row per job.
create table stitched_jobs (
    job varchar,
    run varchar,
    root varchar,
    slurm_id varchar,
    attempt integer,
    file varchar,
    files varchar[],
    homes varchar[],
    position integer,
    parent varchar,
    parent_reason varchar,
    resumed_at bigint,
    first_step bigint,
    last_step bigint,
    step_interval bigint,
    total_steps bigint,
    counter varchar,
    step_source varchar,
    retired boolean,
    is_tip boolean,
    logged_ending varchar,
    logged_evidence varchar,
    is_superseded boolean,
    started_at double,
    trained_from double,
    trained_until double,
    last_activity double,
    doubt varchar,
    run_kind varchar,
    experiment varchar,
    project varchar,
    job_name varchar,
    is_generic boolean
);

delete from stitched_jobs where run in (select run from lineage_scope);

insert into stitched_jobs by name
with jobs as (
    select
        job.* exclude (position),
        run_positions.* exclude (job_id),
        names.job,
        parent.job as parent,
        parents.reasons,
        first_jobs.apart_because,
        job_doubts.doubt,
        current_jobs.depth,
        -- A traceback in the twin that the log outlived by minutes did not end the job.
        if(job.ending.kind = 'traceback' and job.mtime > job.ending.mtime + 600 and job.grew_at is not null,
            null, job.ending) as cause,
        job.next_generation > job.generation and job.slurm_id is not null as was_requeued
    from ordered_jobs as job
    join run_positions using (job_id)
    left join current_jobs using (run, job_id)
    join names using (job_id)
    join first_jobs using (job_id)
    join ancestries using (job_id)
    left join job_doubts using (job_id)
    left join parents on parents.job_id = job.job_id and parents.other_id = ancestries.parent
    left join names as parent on parent.job_id = ancestries.parent
)

select
    job,
    run,
    if(bool_or(is_training or is_pinned) over (partition by run), 'training', 'other') as run_kind,
    root,
    experiment,
    coalesce(
        nullif(if(folder_name(experiment) = scope or is_exported or patterned_name is not null, project, ''), ''),
        base_name(experiment)
    ) as project,
    job_name,
    is_generic,
    slurm_id,
    attempt,
    path as file,
    files,
    list_distinct([root, experiment]) || [rtrim(save.folder, '/') for save in saves if save.folder[1] = '/'] as homes,
    position,
    parent,
    case
        when parent is not null then 'Its parent was chosen because ' || array_to_string(reasons[:3], ', ')
        when is_exported then 'The export names no parent'
        when says_fresh then 'It says that it starts from scratch'
        when is_fresh then 'It starts at the first step'
        else 'No earlier job was found'
    end || coalesce('; a run of its own, as ' || apart_because, '') || '.' as parent_reason,
    if(parent is null and not is_fresh, resume_step, cut) as resumed_at,
    if(is_trained, first_step, null) as first_step,
    if(is_trained, last_step, null) as last_step,
    stride as step_interval,
    total_steps,
    counter,
    step_source,
    is_trained and depth is null as retired,
    is_tip,
    coalesce(cause.kind, case when is_completed then 'completed' when was_requeued then 'requeued' end)
        as logged_ending,
    coalesce(cause.evidence, case
        when is_completed then 'It reached its last step, ' || total_steps || '.'
        when was_requeued then 'Its log was rewritten under the same job id.'
    end) as logged_evidence,
    next_generation is not null or declared is not null or regexp_matches(path, '\.(gz|tgz)($|/)')
    or max(if(is_trained, position, null)) over (partition by run, is_pinned) > position as is_superseded,
    started_at,
    trained_from,
    trained_until,
    -- A copy has a new mtime. Unless it was seen to grow, a log's own times count where they are days older.
    case
        when declared is not null then coalesce(trained_until, if(is_exported, null, declared.mtime))
        when grew_at is null and mtime > coalesce(trained_until, if(is_trained, null, started_at)) + 2 * 86400
            then coalesce(trained_until, started_at)
        else mtime
    end as last_activity,
    doubt
from jobs;
