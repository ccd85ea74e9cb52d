-- One row per part that the runs $1 are made of, with the other runs that would lose steps with it.
with jobs_of_parts as (
    select part_id, job from job_lots join lots using (lot)
    union
    -- A job that logged nothing has no lot.
    select part_id, job
    from (select job, unnest(files) as path from stitched_jobs)
    join files using (path)
    join parts using (file_id)
    anti join lots using (part_id)
),

own as (
    select part_id from jobs_of_parts join stitched_jobs using (job) where list_contains($1, run)
    union
    select part_id from rollout_lots join lots using (lot) where list_contains($1, run)
)

select part_id, coalesce(list(distinct run order by run) filter (run is not null), [])
from own
left join lots using (part_id)
left join (from spans where status = 'current' and not list_contains($1, run)) using (lot)
group by part_id;
