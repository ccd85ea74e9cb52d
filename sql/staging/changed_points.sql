-- As `spanned_points`, for each changed run from its `context_step` on. `store/changes.py` narrows `stored_points`
-- to the segments that hold such points.
create or replace temp view changed_points as
select spans.* exclude (lot, track, from_step, to_step), points.* exclude (track, step_source)
from stored_points as points
join (
    select spans.* replace (greatest(spans.from_step, context_step) as from_step)
    from spans
    join changed_runs using (run)
) as spans on spans.lot = points.lot and spans.track = points.track
    and points.step between spans.from_step and spans.to_step;
