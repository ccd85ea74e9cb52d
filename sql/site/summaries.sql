-- One row per chosen series: its trend, a sketch of it in equal slices, and its name if it is part of the reward.
with chosen as materialized (select run, metric, counter, step, value from curves where {series}),

slices as (
    select run, metric, slice, avg(value) as mean
    from (
        select run, metric, value, ntile(32) over (partition by run, metric order by step) as slice
        from chosen
        where abs(value) < 1e300
    )
    group by all
),

sketches as (select run, metric, list(mean order by slice) as sketch from slices group by all)

select run, metric, change, sketch, name as component
from trends_of(chosen)
left join sketches using (run, metric)
left join reward_components_of(chosen) using (run, metric)
order by run, metric;
