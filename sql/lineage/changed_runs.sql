-- The change set: one row per run that has changed, or is gone. Its points before `from_step` are as they were.
-- With no `from_step` it is rebuilt. Summaries hold good up to `since_step`; alerts look back to `context_step`.
-- The other columns are its new row of `run_revisions`.
create or replace temp table changed_runs as
with changes as (
    select run, (1::bigint << 62) as from_step, true as is_known, null as job, null as reached
    from restitched_runs
    union all
    select run, from_step + coalesce(shift, 0), from_step is not null, job, max_step + shift
    from (
        select run, lot, job, track, shift from spans
        union all
        select run, lot, null, null, null from job_lots anti join spans using (lot) join stitched_jobs using (job)
        union all
        select run, lot, null, null, null from rollout_lots
    )
    join lots using (lot)
    join changed_parts on changed_parts.id = lots.part_id
    left join tracks using (part_id, track)
),

compared as (
    select
        run,
        least(changes.from_step, redrawn_from, coalesce(tip.last_step, 0)) as first_changed,
        greatest(first_changed, least(reached, tip.last_step)) as still_open,
        greatest(tip.step_interval, 1) as step_interval,
        if(redrawn_from is null, old.layout, null) as same_layout,
        old.history,
        old.settled_before as was_settled_before,
        coalesce(
            is_known and first_changed >= old.settled_before and (redrawn_from is null or old.settled_before > 0), false
        ) as has_only_grown,
        uuid()::varchar as revision
    from (
        select
            run, min(from_step) as from_step, bool_and(is_known) as is_known,
            min(reached) filter (job in (select job from stitched_jobs where is_tip)) as reached
        from changes
        group by run
    ) as changes
    left join (select run, last_step, step_interval from stitched_jobs where is_tip) as tip using (run)
    left join redrawn_runs using (run)
    left join run_revisions as old using (run)
)

select
    run,
    if(has_only_grown, first_changed, null) as from_step,
    if(has_only_grown, was_settled_before, null) as since_step,
    if(has_only_grown and first_changed > 2000 * step_interval::hugeint,
        least(first_changed - 2000 * step_interval, was_settled_before), null) as context_step,
    revision,
    if(has_only_grown, history, revision) as history,
    -- The newest steps stay open, since an evaluation or a second file may still add to them.
    greatest(since_step, (still_open // step_interval - 32) // 256 * 256 * step_interval, 0) as settled_before,
    coalesce(same_layout, hash(revision)) as layout
from compared;
