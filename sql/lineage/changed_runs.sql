-- The change set: one row per run that has changed, or is gone. Its points before `from_step` are as they were.
-- With no `from_step` it was rebuilt. `revision` and `history` are its new tokens for `run_revisions`.
create or replace temp table changed_runs as
with changes as (
    select run, null::bigint as from_step from restitched_runs
    union all
    select run, from_step
    from (select run, lot from spans union select run, lot from job_lots join stitched_jobs using (job)
        union select run, lot from rollout_lots)
    join lots using (lot)
    join changed_parts on changed_parts.id = lots.part_id
),

runs as (
    select run, if(count(from_step) = count(*), min(from_step), null) as from_step, uuid()::varchar as revision
    from changes
    group by run
)

select runs.*, if(from_step is null, runs.revision, run_revisions.history) as history
from runs
left join run_revisions using (run);
