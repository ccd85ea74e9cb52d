-- The current points of changed runs that no summary holds yet. It is narrowed as `changed_points` is.
create or replace temp view unsettled_points as
select
    run, renamed(metric, renames) as metric, step + shift as step, value, points.lot,
    points.step + shift < settled_before as is_settled
from stored_points as points
join (
    select
        run, lot, track, renames, shift, greatest(spans.from_step, since_step - shift) as from_step, to_step,
        settled_before
    from spans
    join changed_runs using (run)
    where status = 'current'
) as spans on spans.lot = points.lot and spans.track = points.track
    and points.step between spans.from_step and spans.to_step;
