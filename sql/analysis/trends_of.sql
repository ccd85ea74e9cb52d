-- One row per run and metric: the mean of the last tenth of its finite points against that of the first.
-- The macros in this folder that take `series` let the site share one scan of `curves` between them.
create or replace macro trends_of(series) as table
with numbered as (
    select
        run,
        metric,
        value,
        row_number() over (partition by run, metric order by step) as place,
        count(*) over (partition by run, metric) as points
    from query_table(series)
    where isfinite(value)
),

tenths as (
    select
        run,
        metric,
        count(*) as points,
        avg(value) filter (place <= greatest(points // 10, 1)) as first_mean,
        avg(value) filter (place > points - greatest(points // 10, 1)) as last_mean
    from numbered
    group by run, metric
)

select *, case when points > 1 then last_mean - first_mean end as change
from tenths;
