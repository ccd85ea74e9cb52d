-- One row per run: its logged metrics, those with the most points first, and the derived ones that they allow.
with logged as (
    select run, list(metric order by points desc, metric) as metrics from run_metrics group by run
)

select
    run,
    metrics || array(select name from derived_metrics where list_has_all(metrics, inputs) order by name) as metrics
from logged;
