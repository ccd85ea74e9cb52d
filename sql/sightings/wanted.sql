-- The lots whose checkpoints are to be looked for, newest first. One that has long had none left is done with.
with saves as (select lot, max(step) as last_save from stored_saves group by lot)

select lot, any_value(root), any_value(last_save)
from saves
join job_lots using (lot)
join stitched_jobs using (job)
-- Those of another output folder are on another cluster.
anti join files on files.path = stitched_jobs.file and files.origin is not null
left join checkpoint_sightings using (lot)
where not coalesce(steps = [] and through_step = last_save and last_activity < $now - 7 * 86400, false)
group by lot
order by max(last_activity) desc nulls last, lot;
