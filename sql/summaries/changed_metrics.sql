-- One row per changed run and metric: a summary of its current series.
create or replace temp table changed_metrics as
select
    spans.run,
    points.metric,
    count(*) as points,
    bool_and(points.value = 0) as is_all_zero,
    bool_or(points.value < 0) as has_negatives,
    bool_and(isfinite(points.value)) as is_all_finite,
    max(points.lot) as lot
from stored_points as points
join spans on spans.lot = points.lot and spans.track = points.track
    and points.step between spans.from_step and spans.to_step
where spans.status = 'current' and spans.run in (select run from changed_runs)
group by all;
