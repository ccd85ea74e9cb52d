-- One row per changed or withdrawn part that has done more than grow, with the ties that it had.
-- The usual news is one more step of a run's newest job. It leaves this empty, and the lineage is not rebuilt.
create or replace temp table reshaped_parts as
with grown as (
    select part_id
    from part_shapes
    join stitched_parts using (part_id, shape)
    where part_id in (select id from changed_parts) and coalesce(last_step, 0) < grows_until
),

with_new_metrics as (
    select part_id
    from (
        select distinct part_id, track, metric
        from recent_points
        join lots using (lot)
        where part_id in (select id from changed_parts)
    )
    join track_summaries using (part_id, track)
    where not list_contains(string_split(metrics, chr(31)), metric)
)

select id as part_id, list(tie) filter (tie is not null) as earlier_ties
from (select id from changed_parts where id not in (from grown except from with_new_metrics))
left join part_ties on part_id = id
group by id;
