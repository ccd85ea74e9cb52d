-- Finds values that are not finite and should be: each job's first that passed, and the first that has lasted.
select true as is_needed from changed_metrics where not is_all_finite or metric = 'lm loss' limit 1;

insert into value_findings by name
with series as (
    select
        run, metric,
        min_value is not null as was_finite,
        list(role) as roles,
        list_has_any(roles, ['loss', 'grad_norm', 'reward', 'entropy', 'kl'])
        or regexp_matches(metric, '(?i)(loss|grad.?norm)$') as is_vital
    from changed_metrics
    semi join runs_to_examine using (run)
    left join run_roles using (run, metric)
    where not is_all_finite
    group by run, metric, min_value
),

covered as not materialized (
    select run, metric, job, step, value, isfinite(value) as is_finite
    from changed_points
    semi join series using (run, metric)
    where status = 'current'
),

tallies as (
    select
        run, metric,
        count(*) filter (is_finite) as finite,
        count(*) filter (not is_finite) as unfinite,
        min(step) filter (is_finite) as first_finite,
        max(step) filter (is_finite) as last_finite,
        last_finite < min(step) filter (not is_finite) as has_turned
    from covered
    group by run, metric
),

faults as (
    select
        run, job, metric, is_vital,
        coalesce(step < last_finite, false) as is_over,
        min(step) as step,
        arg_min(value, step) as value,
        count(*) as points,
        min(min(step)) over (partition by run, job) as first_in_job
    from covered
    join series using (run, metric)
    join tallies using (run, metric)
    where not is_finite and case
        -- A loss scale takes some steps to find its level, and the gradient overflows until it has.
        when not was_finite
            then list_contains(roles, 'loss') or (list_contains(roles, 'grad_norm') and unfinite >= 20)
        when is_vital then step > first_finite
        -- Any other metric may be the mean of nothing now and then. It counts if it turns and stays so.
        else has_turned and finite >= 10 and unfinite >= 5
    end
    group by run, job, metric, is_vital, is_over
),

firsts as (
    select
        run, metric, step,
        '`' || metric || '` is ' || value || ' at step ' || step || '.' as message,
        if(is_over, 'It became finite again.', null) as resolution
    from faults
    -- Half precision overflows now and then. After the first time, that is news only if it goes on.
    where step = first_in_job or (not is_over and points >= 3)
    qualify row_number() over (partition by run, job, is_over order by step, not is_vital, metric) = 1
),

-- Megatron leaves a loss that is NaN out of its line.
vanished as (
    select
        run, metric, summary.last_step + step_interval as step,
        '`' || metric || '` is missing after step ' || summary.last_step || ', which is how Megatron shows a NaN.'
            as message
    from changed_metrics as summary
    join runs_to_examine as tip using (run)
    where metric = 'lm loss' and tip.last_step >= summary.last_step + 10 * step_interval
)

select *, 'non_finite' as kind, 'finite' as role
from (from firsts union all by name from vanished)
qualify count(*) filter (resolution is null)
    over (partition by run order by step, resolution nulls first rows between unbounded preceding and 1 preceding) = 0;
