-- One row per run and logged metric, without reading its points. A value counts once for each file that has it.
create or replace view run_metrics as
select
    run,
    metric,
    sum(points)::bigint as points,
    min(first_step) as first_step,
    max(series_summaries.last_step) as last_step,
    arg_max(last_value, series_summaries.last_step) as last_value,
    min(min_value) as min_value,
    max(max_value) as max_value,
    bool_and(is_all_finite) as is_all_finite,
    max(lot) as lot
from series_summaries
group by run, metric;
