-- One row per changed run, job, role and step, for the few series that alerts go by. A run with no such role has
-- its longest series as `clock`. `i` counts the finite points of the current series, and is null for the others.
create or replace temp table watched_points as
with played as (
    select run, role, metric
    from run_roles
    join (select run, count(trained_until) > 0 as has_times from changed_jobs group by run) using (run)
    where role in ('reward', 'loss', 'entropy', 'grad_norm') or (role = 'step_time' and not has_times)
),

watched as (
    from played
    union all
    select run, 'clock', arg_max(metric, (points, metric))
    from changed_metrics
    anti join played using (run)
    group by run
),

merged as (
    select
        spans.run, spans.role, metric, spans.job, spans.counter, points.step,
        spans.status = 'current' as is_current,
        -- The variance of larger values overflows, which DuckDB takes for an error.
        avg(if(isfinite(points.value), least(greatest(points.value, -1e50), 1e50), points.value)) as value,
        min(points.time) as time,
        min(spans.preference) as preference
    from stored_points as points
    join (from spans join watched using (run)) as spans using (lot, track, metric)
    where points.step between spans.from_step and spans.to_step
    group by all
)

select
    * exclude (preference),
    case when is_current and isfinite(value) then
        row_number() over (partition by run, role, is_current and isfinite(value) order by step) - 1
    end as i
from merged
semi join (select run, role, arg_min(counter, preference) as counter from merged group by run, role)
    using (run, role, counter);
