-- One row per examined run, job, role and step, for the few series that alerts go by. A run's longest series is its
-- `clock`, with the `pause` before each point. `i` counts the finite points of the current series.
create or replace temp table watched_points as
with watched as (
    select run, role, metric
    from run_roles
    where role in (
        'reward', 'loss', 'entropy', 'grad_norm', 'learning_rate', 'step_time', 'eval_score', 'zero_advantage',
        'trainable', 'sampler_mismatch', 'truncation'
    )
    union all
    select run, 'clock', arg_max(metric, (points, metric)) from changed_metrics group by run
),

merged as (
    select
        run, role, metric, job, counter, step,
        status = 'current' as is_current,
        -- The variance of larger values overflows, which DuckDB takes for an error.
        avg(if(isfinite(value), least(greatest(value, -1e50), 1e50), value)) as value,
        min(time) as time,
        min(preference) as preference
    from spanned_points
    join (from watched semi join runs_to_examine using (run)) using (run, metric)
    group by all
)

select
    * exclude (preference),
    if(is_current and isfinite(value), row_number() over series - 1, null) as i,
    if(role = 'clock' and job = lag(job) over series, time - lag(time) over series, null) as pause,
    step - lag(step) over series as stride
from merged
semi join (select run, role, arg_min(counter, preference) as counter from merged group by run, role)
    using (run, role, counter)
window series as (partition by run, role, is_current and isfinite(value) order by step);
