-- One row per row of `targets` (run, step) and metric: how far it moved there, in units of its own noise.
-- `source` is `spanned_points`, or the part of it that a build has at hand.
-- The value at the step, and the median of five from it on, are compared with the median of the thirty before.
create or replace macro moves_of(targets, source) as table
with wanted as (
    select distinct run, target.step as at_step, counter, step_interval
    from query_table(targets) as target
    join stitched_jobs using (run)
    where is_tip
),

nearby as (
    select
        run, at_step, metric, step,
        case when bool_or(is_averaged) then avg(value) else arg_min(value, (preference, line)) end as value
    from query_table(source)
    join wanted using (run, counter)
    where
        status = 'current' and abs(value) < 1e50
        and step between at_step - 300 * step_interval and at_step + 10 * step_interval
    group by run, at_step, metric, step
),

sides as (
    select
        run, at_step, metric,
        arg_max(value, step, 30) filter (step < at_step) as earlier,
        arg_min(value, step, 5) filter (step >= at_step) as later
    from nearby
    group by run, at_step, metric
    having len(earlier) >= 3 and len(later) > 0
),

levels as (
    select
        run, at_step, metric,
        list_median(earlier) as "before",
        later[1] as at_once,
        list_median(later) as lasting,
        case when len(later) >= 3 then 1.8 else 1 end as weight,
        coalesce(nullif(1.48 * list_mad(earlier), 0), list_stddev_samp(earlier)) as noise,
        weight * abs(lasting - "before") >= abs(at_once - "before") as does_last,
        case when does_last then lasting else at_once end as "after"
    from sides
)

select
    run, at_step, metric, "before", "after",
    case when does_last then weight else 1 end * abs("after" - "before")
    / greatest(noise, 0.01 * abs("before"), 0.01 * abs("after"), 1e-300) as score
from levels;
