-- For each run and topic that has any rows, a number that changes when they do. It is cheaper to get than the rows.
with own as (
    select distinct run, lot, last_step as reached from job_lots join stitched_jobs using (job) where run in ({runs})
)

select run, topic, sum(digest)::varchar as digest
from (
    select run, 'events' as topic, hash(kind, step, if(last_step > reached, reached, last_step), count) as digest
    from stored_log_events
    join own using (lot)
    union all
    select run, 'checkpoints', hash(step, path) from stored_saves join own using (lot)
    union all
    select run, 'checkpoints', hash(saves)
    from own
    join lots using (lot)
    join parts using (part_id)
    where len(saves) > 0
    union all
    select run, 'checkpoints', hash(through_step, steps) from checkpoint_sightings join own using (lot)
    union all
    select run, 'rollouts', hash(own) from stored_rollouts join rollout_lots as own using (lot) where run in ({runs})
)
group by run, topic;
