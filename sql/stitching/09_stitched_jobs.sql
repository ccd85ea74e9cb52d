-- Clears what is stale, and fills `stitched_jobs`.
delete from job_lots where job in (select job from stitched_jobs where run in (from stale_runs));
delete from spans where run in (from stale_runs);
delete from stitched_jobs where run in (from stale_runs);

insert into stitched_jobs by name
with jobs as (
    select
        job.*,
        place.* exclude (job_id, is_trained),
        names.job,
        parent_name.job as parent_job,
        parent.last_step as parent_last_step,
        -- A traceback in the twin that the log outlived by minutes did not end the job.
        if(job.ending.kind = 'traceback' and job.mtime > job.ending.mtime + 600 and job.grew_at is not null,
            null, job.ending) as cause,
        job.next_generation > job.generation and job.slurm_id is not null as was_requeued
    from job_facts as job
    join memberships as place using (job_id)
    join names using (job_id)
    left join job_facts as parent on parent.job_id = abs(place.parent)
    left join names as parent_name on parent_name.job_id = parent.job_id
)

select
    job,
    run,
    'training' as run_kind,
    root,
    slurm_id,
    attempt,
    path as file,
    files,
    [root] || [rtrim(save.folder, '/') for save in saves if save.folder[1] = '/'] as homes,
    row_number() over (
        partition by run
        order by if(clans_in_run = 1, natural_position, null), is_pinned, position
    ) as position,
    parent_job as parent,
    case reason
        when 'fresh' then if(says_fresh, 'It says that it starts from scratch', 'It starts at the first step')
        when 'checkpoint' then 'Its parent wrote the checkpoint that it loads'
        when 'step' then 'Its parent is the newest job whose curve reaches step ' || cut
        when 'newest' then coalesce(
            'No log reaches step ' || cut || ', so it follows the newest earlier job',
            'It logged no step, so it follows the newest earlier job'
        )
        else 'No earlier job was found'
    end || coalesce('; a run of its own, as ' || apart_because, '') || '.' as parent_reason,
    if(reason = 'orphan', resume_step, cut) as resumed_at,
    if(is_trained, first_step, null) as first_step,
    if(is_trained, last_step, null) as last_step,
    stride as step_interval,
    total_steps,
    counter,
    step_source,
    is_trained and (run, job_id) not in (select (run, job_id) from ancestry) as retired,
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
        when declared is not null then coalesce(trained_until, if(declared.run is null, declared.mtime, null))
        when grew_at is null and mtime > coalesce(trained_until, if(is_trained, null, started_at)) + 2 * 86400
            then coalesce(trained_until, started_at)
        else mtime
    end as last_activity,
    case
        when not is_trained then null
        when counter = 'record number' then 'Its log gives no steps, so the x axis counts records.'
        when reason = 'newest' and parent_last_step < cut
            then 'No log holds steps ' || (parent_last_step + 1) || ' to ' || (first_step - 1)
                || ', so its parent is a guess.'
        when reason = 'newest' then 'No log holds step ' || cut || ', so its parent is a guess.'
        when reason = 'orphan' and first_step > 5 * stride
            then 'It starts at step ' || first_step || ', and no log of the earlier steps was found.'
        when says_fresh and first_step > 5 * stride
            then 'It says that it starts from scratch, yet its first step is ' || first_step || '.'
        -- Taking epochs that count from 0 to count from 1 shows as steps done again.
        when format = 'loop' and step_source = 'counted across epochs' and resume_step is null
            and parent_last_step >= first_step
            then 'It names no step to resume from. If its epochs count from 0, it is drawn one epoch early.'
    end as doubt
from (
    select jobs.*, count(distinct nodes.clan) over (partition by jobs.run) as clans_in_run
    from jobs join nodes on nodes.node = jobs.job_id
);
