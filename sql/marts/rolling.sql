-- One row per row of `curves`, with the mean of the last n finite values of its stretch.
create or replace macro rolling(n) as table
select
    *,
    case
        when n < 1 then error('The n of rolling() must be at least 1.')
        when isfinite(value) then avg(value) over (
            partition by run, metric, stretch, isfinite(value) order by step rows greatest(n - 1, 0) preceding
        )
    end as mean
from stretches;
