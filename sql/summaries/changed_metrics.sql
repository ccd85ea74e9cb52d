-- One row per changed run and metric: a summary of its whole current series.
create or replace temp table changed_metrics as
select
    *,
    is_all_finite and min_value = 0 and max_value = 0 as is_all_zero,
    coalesce(min_value < 0, false) as has_negatives
from run_metrics
where run in (select run from changed_runs);
