-- One row per run and metric: a summary of its finite values.
create or replace macro distributions_of(series) as table
select
    run,
    metric,
    count(*) as points,
    avg(value) as mean,
    min(value) as min,
    max(value) as max,
    spread(value) as std
from query_table(series)
where isfinite(value)
group by run, metric;
