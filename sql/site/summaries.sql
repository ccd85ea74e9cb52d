-- One row per chosen series: its trend, and its name if it is part of the reward. A run's lead also gets a sketch.
with chosen as {materialized} (select run, metric, counter, step, value from curves where {series}),

leads as (
    select
        unnest([{runs}]) as run, unnest([{leads}]) as metric,
        unnest([{firsts}]::double[]) as first_step, unnest([{lasts}]::double[]) as last_step
),

slices as (
    select run, metric, floor(32 * (step - first_step) / (last_step - first_step + 1)) as slice, avg(value) as mean
    from chosen
    join leads using (run, metric)
    where abs(value) < 1e300
    group by all
),

sketches as (select run, metric, list(mean order by slice) as sketch from slices group by all)

select run, metric, change, sketch, name as component
from trends_of(chosen)
left join sketches using (run, metric)
left join {components} using (run, metric)
order by run, metric;
