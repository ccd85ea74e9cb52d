-- One row per row of `targets` (run, step) and kind of log line that is new there, or five times as frequent.
create or replace macro bursts_of(targets) as table
with windows as (
    select distinct
        run,
        target.step as at_step,
        step_interval,
        at_step - 2 * step_interval as opens,
        least(at_step + 12 * step_interval, last_step) as closes,
        opens - (select min(first_step) from stitched_jobs as jobs where jobs.run = target.run) as steps_before
    from query_table(targets) as target
    join stitched_jobs using (run)
    where is_tip
),

-- The lines of steps that were rolled back are not of this curve.
kept as (
    select events.*
    from log_events as events
    join stitched_jobs as jobs using (run, job)
    left join job_losses using (run, job)
    where run in (select run from windows) and not retired
        and coalesce(events.step <= jobs.last_step - steps_lost, true)
),

shared as (
    select
        *,
        coalesce(count * greatest(least(last_step, closes) - greatest(step, opens) + 1, 0) / (last_step - step + 1), 0)
            as inside
    from kept
    join windows using (run)
    where coalesce(step <= closes, true) and steps_before > 0
)

select
    run, at_step, kind,
    arg_min(example, step) filter (inside > 0) as example,
    greatest(min(step) filter (inside > 0), opens) as step,
    least(max(last_step), closes) as last_step,
    round(sum(inside))::bigint as count,
    round(sum(count - inside) filter (coalesce(step < opens, true)))::bigint as count_before,
    sum(inside) / (closes - opens + 1) * steps_before / greatest(count_before, 1) as ratio
from shared
group by run, at_step, kind, step_interval, opens, closes, steps_before
having
    min(shared.step) filter (inside > 0) <= at_step + 4 * step_interval
    and (count_before is null or (sum(inside) >= 5 and ratio >= 5));
