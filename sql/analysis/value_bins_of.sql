-- One row per run, metric and occupied bin of a histogram of its finite values.
-- Bins are of equal width, and number the square root of the count, from 5 to 40. A constant has one.
create or replace macro value_bins_of(series) as table
with ranged as (
    select
        run,
        metric,
        value,
        min(value) over whole as lowest,
        max(value) over whole as highest,
        least(greatest(ceil(sqrt(count(*) over whole)), 5), 40) as bins
    from query_table(series)
    where isfinite(value)
    window whole as (partition by run, metric)
),

sized as (
    select *, highest / bins - lowest / bins as width from ranged
),

binned as (
    select *, case when width > 0 then least(floor((value - lowest) / width), bins - 1) else 0 end as bin
    from sized
)

select run, metric, lowest + bin * width as low, lowest + (bin + 1) * width as high, count(*) as points
from binned
group by all;
