-- One row per run and point that one of its spans covers.
-- Few spans rename or shift anything. The rest stand apart, so that a filter on a metric or step reaches the files.
create or replace view spanned_points as
select spans.* exclude (lot, track, from_step, to_step, renames, shift), points.* exclude (lot, track, step_source)
from stored_points as points
join spans on spans.lot = points.lot and spans.track = points.track
    and points.step between spans.from_step and spans.to_step
where renames is null and coalesce(shift, 0) = 0

union all

select
    spans.* exclude (lot, track, from_step, to_step, renames, shift),
    points.* exclude (lot, track, step_source) replace (
        points.step + shift as step, renamed(points.metric, renames) as metric
    )
from stored_points as points
join spans on spans.lot = points.lot and spans.track = points.track
    and points.step between spans.from_step and spans.to_step
where renames is not null or shift <> 0;
