-- As `spanned_points`, for each changed run from its `context_step` on. `store/changes.py` narrows `stored_points`
-- to the segments that hold such points.
create or replace temp view changed_points as
select
    spans.* exclude (lot, track, from_step, to_step, renames, shift),
    points.* exclude (track, step_source) replace (step + shift as step, renamed(metric, renames) as metric)
from stored_points as points
join (
    select spans.* replace (greatest(spans.from_step, context_step - shift) as from_step)
    from spans
    join changed_runs using (run)
) as spans on spans.lot = points.lot and spans.track = points.track
    and points.step between spans.from_step and spans.to_step;
