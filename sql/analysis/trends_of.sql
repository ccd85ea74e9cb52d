-- One row per run and metric: the mean of the last tenth of its finite points against that of the first.
-- The macros in this folder that take `series` let the site choose the curves. They use no window, which would
-- copy every row.
create or replace macro trends_of(series) as table
with cuts as (
    select run, metric, points, steps[tenth] as early, steps[-tenth] as late
    from (
        select run, metric, count(*) as points, greatest(points // 10, 1) as tenth, list_sort(list(step)) as steps
        from query_table(series)
        where isfinite(value)
        group by run, metric
    )
),

tenths as (
    select
        run,
        metric,
        points,
        avg(value) filter (step <= early) as first_mean,
        avg(value) filter (step >= late) as last_mean
    from query_table(series)
    join cuts using (run, metric)
    where isfinite(value)
    group by run, metric, points
)

select *, case when points > 1 then last_mean - first_mean end as change
from tenths;
