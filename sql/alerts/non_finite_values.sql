-- Finds each job's first value that is not finite and should be, unless an earlier job's is still so.
create or replace temp table non_finite_values as
with series as (
    select
        run,
        metric,
        list(role) as roles,
        list_has_any(roles, ['loss', 'grad_norm', 'reward', 'entropy', 'kl'])
        or regexp_matches(metric, '(?i)(loss|grad.?norm)$') as is_vital
    from changed_metrics
    semi join runs_to_examine using (run)
    left join run_roles using (run, metric)
    where not is_all_finite
    group by run, metric
),

covered as (
    select run, job, roles, is_vital, metric, step, value, isfinite(value) as is_finite
    from spanned_points
    join series using (run, metric)
    where status = 'current'
),

tallies as (
    select
        run,
        metric,
        count(*) filter (is_finite) as finite,
        count(*) filter (not is_finite) as unfinite,
        min(step) filter (is_finite) as first_finite,
        max(step) filter (is_finite) as last_finite,
        last_finite < min(step) filter (not is_finite) as has_turned
    from covered
    group by run, metric
),

firsts as (
    select
        run, metric, step,
        '`' || metric || '` is ' || value || ' at step ' || step || '.' as message,
        step < last_finite and last_finite >= max(step) over (partition by run, job, metric) as is_over
    from covered
    join tallies using (run, metric)
    where not is_finite and case
        -- A loss scale takes some steps to find its level, and the gradient overflows until it has.
        when finite = 0 then list_contains(roles, 'loss') or (list_contains(roles, 'grad_norm') and unfinite >= 20)
        when is_vital then step > first_finite
        -- Any other metric may be the mean of nothing now and then. It counts if it turns and stays so.
        else has_turned and finite >= 10 and unfinite >= 5
    end
    qualify row_number() over (partition by run, job order by step, not is_vital, metric) = 1
),

-- Megatron leaves a loss that is NaN out of its line.
vanished as (
    select
        run, metric, max(step) + any_value(step_interval) as step,
        '`' || metric || '` is missing after step ' || max(step) || ', which is how Megatron shows a NaN.' as message
    from watched_points
    join (select run, last_step, step_interval from changed_jobs where is_tip) using (run)
    where role = 'loss' and metric = 'lm loss' and is_current
    group by run, metric
    having any_value(last_step) >= max(step) + 10 * any_value(step_interval)
)

select run, 'non_finite' as kind, metric, step, message, if(is_over, 'It became finite again.', null) as resolution
from (from firsts union all by name from vanished)
qualify count(*) filter (is_over is not true)
    over (partition by run order by step rows between unbounded preceding and 1 preceding) = 0;
