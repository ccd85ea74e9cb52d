-- One row per run of `series`: where its curve stood at the moment $1, and stands now.
with dated as (
    select
        series.*,
        case
            when series."time" is not null or jobs.last_activity < epoch($1) or jobs.started_at >= epoch($1) then 0
            when paces.seconds_per_step is not null then 1
            else 2
        end as uncertainty,
        coalesce(
            epoch(series."time"),
            greatest(jobs.started_at, jobs.last_activity - (jobs.last_step - series.step) * coalesce(seconds_per_step, 0))
        ) < epoch($1) as is_old
    from series
    join stitched_jobs as jobs using (job)
    left join run_paces as paces on paces.run = series.run
),

split as (
    select run, max(step) filter (is_old) as step_then, max(uncertainty) as uncertainty from dated group by run
),

sides as (
    select
        run,
        min(metric) as metric,
        arg_max(value, step, 10) filter (step <= step_then and isfinite(value)) as earlier,
        arg_min(value, step, 10) filter (isfinite(value)) as earliest,
        arg_max(value, step, 10) filter (step > coalesce(step_then, -1) and isfinite(value)) as later,
        count(*) filter (isfinite(value)) as points
    from dated
    join split using (run)
    where is_headline
    group by run
)

select
    run,
    metric,
    step_then,
    list_avg(coalesce(earlier, earliest[:points // 2])) as before,
    list_avg(case when earlier is null then later[:(points + 1) // 2] else later end) as after,
    ['logged', 'estimated', 'unknown'][uncertainty + 1] as timing
from split
join sides using (run);
