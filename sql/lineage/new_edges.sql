-- One row per restitched run and step at which one of its spans opens or closes, with a digest of that span.
select true as is_needed from restitched_runs limit 1;

create or replace temp table new_edges as
select distinct
    run,
    unnest([from_step, to_step + 1]) + coalesce(shift, 0) as step,
    hash(unnest(['opens', 'closes']), span, (select value from meta where key = 'derived_from')) as digest
from (
    -- Rows move from lot to lot, but stay in their part.
    select
        run, from_step, to_step, shift,
        struct_update(spans, lot := part_id, from_step := null, to_step := null) as span
    from spans
    join lots using (lot)
    where run in (from restitched_runs)
);
