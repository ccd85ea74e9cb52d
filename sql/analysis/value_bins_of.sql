-- One row per run, metric and occupied bin of a histogram of its finite values.
-- Bins are of equal width, and number the square root of the count, from 5 to 40. A constant has one.
create or replace macro value_bins_of(series) as table
with ranges as (
    select
        run,
        metric,
        min(value) as lowest,
        least(greatest(ceil(sqrt(count(*))), 5), 40) as bins,
        max(value) / bins - lowest / bins as width
    from query_table(series)
    where isfinite(value)
    group by run, metric
),

binned as (
    select ranges.*, case when width > 0 then least(floor((value - lowest) / width), bins - 1) else 0 end as bin
    from query_table(series)
    join ranges using (run, metric)
    where isfinite(value)
)

select run, metric, lowest + bin * width as low, lowest + (bin + 1) * width as high, count(*) as points
from binned
group by all;
