-- Finds each job's first value that is not finite and should be.
create or replace temp table non_finite_values as
with series as (
    select
        run,
        metric,
        list(role) as roles,
        list_has_any(roles, ['loss', 'grad_norm', 'reward', 'entropy', 'kl'])
        or regexp_matches(metric, '(?i)(loss|grad.?norm)$') as is_vital
    from changed_metrics
    left join run_roles using (run, metric)
    where not is_all_finite
    group by run, metric
),

covered as (
    select spans.run, spans.job, spans.roles, spans.is_vital, metric, step, value, time, isfinite(value) as is_finite
    from stored_points as points
    join (from spans join series using (run) where status = 'current') as spans using (lot, track, metric)
    where points.step between spans.from_step and spans.to_step
),

tallies as (
    select
        run,
        metric,
        count(*) filter (is_finite) as finite,
        count(*) filter (not is_finite) as unfinite,
        min(step) filter (is_finite) as first_finite,
        max(step) filter (is_finite) < min(step) filter (not is_finite) as has_turned
    from covered
    group by run, metric
)

select
    run, job, 'non_finite' as kind, step, time,
    '`' || metric || '` is ' || value || ' at step ' || step || '.' as message
from covered
join tallies using (run, metric)
where not is_finite and case
    -- A loss scale takes some steps to find its level, and the gradient overflows until it has.
    when finite = 0 then list_contains(roles, 'loss') or (list_contains(roles, 'grad_norm') and unfinite >= 20)
    when is_vital then step > first_finite
    -- Any other metric may be the mean of nothing now and then. It counts if it turns and stays so.
    else has_turned and finite >= 10 and unfinite >= 5
end
qualify row_number() over (partition by run, job order by step, not is_vital, metric) = 1;
