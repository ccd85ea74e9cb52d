-- All that the lineage would change for jobs that have only grown.
select true as is_needed from changed_parts where id not in (select part_id from reshaped_parts) limit 1;

update stitched_jobs
set last_step = grown.last_step, trained_until = grown.trained_until, last_activity = grown.mtime
from (
    with grown_jobs as (
        select job from changed_parts join stitched_parts on part_id = id anti join lineage_scope using (part_id)
    )

    select
        job, max(tracks.last_step) as last_step, max(parts.mtime) as mtime,
        coalesce(
            max(tracks.last_time) filter (parts.kind = 'console' or files.path = stitched_jobs.file),
            max(tracks.last_time) filter (parts.kind in ('tensorboard', 'wandb'))
        ) as trained_until
    from stitched_parts
    join stitched_jobs using (job)
    join parts using (part_id)
    join files using (file_id)
    left join tracks
        on tracks.part_id = parts.part_id and gives_steps and tracks.counter = stitched_jobs.counter and not is_stray
    where job in (from grown_jobs)
    group by job
) as grown
where stitched_jobs.job = grown.job;
