-- What a reader should see on a chart: a note at a step, or one on a metric.
select run, step, note, null as metric from step_notes where run in ({runs})
union all
select run, null, 'The console rounds this metric to 0, so the log does not hold its real values.', metric
from rounded_metrics
where run in ({runs})
order by all;
