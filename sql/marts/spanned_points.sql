-- One row per run and point that one of its spans covers.
create or replace view spanned_points as
select spans.* exclude (lot, track, from_step, to_step), points.* exclude (lot, track, step_source)
from stored_points as points
join spans on spans.lot = points.lot and spans.track = points.track
    and points.step between spans.from_step and spans.to_step;
