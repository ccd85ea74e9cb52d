-- One row per run and metric of `series`: the steps from $2 to $3 in up to $1 slices.
with chosen as (
    select run, metric, counter, step, value, shown
    from series
    where step between coalesce($2::bigint, step) and coalesce($3::bigint, step)
),

extents as (
    select
        run,
        metric,
        max(counter) as counter,
        min(step) as start,
        max(step) as latest_step,
        arg_max(value, step) as latest,
        count(*) filter (not isfinite(value)) as non_finite_points,
        min(step) filter (not isfinite(value)) as first_non_finite_step
    from chosen
    group by run, metric
),

sliced as (
    select
        run,
        metric,
        min(step) as first_step,
        max(step) as last_step,
        count(*) as points,
        -- The sum of a diverged run's values overflows.
        least(greatest(avg(shown), min(shown)), max(shown)) as mean,
        min(value) as low,
        max(value) as high,
        spread(value) as std
    from chosen
    join extents using (run, metric)
    where isfinite(value) and isfinite(shown)
    group by run, metric, floor((step - start) / (latest_step - start + 1) * $1)
)

select extents.*, coalesce(slices, []) as slices
from extents
left join (
    select run, metric, list(struct_pack(first_step, last_step, points, mean, low, high, std) order by first_step) as slices
    from sliced
    group by run, metric
) using (run, metric);
