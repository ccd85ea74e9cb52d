-- One row per part: a hash of all that is known about it, but for how far it has come.
-- The hash also changes whenever its records double, since comparisons of values then become surer.
create or replace temp view part_shapes as
with lot_lists as (
    select part_id, sum(hash(lot)) as lots from lots group by part_id
),

track_lists as (
    select
        part_id,
        max(last_step) as last_step,
        sum(hash(struct_update(
            tracks, records := null, max_step := null, last_step := null, last_time := last_time > first_time
        ))) as tracks
    from tracks
    group by part_id
)

select
    part_id,
    parts.records,
    track_lists.last_step,
    hash(
        struct_update(
            parts, mtime := null, digest := null,
            records := if(parts.records < 8, parts.records, 5 + floor(log2(greatest(parts.records, 1)))),
            saves := [save.folder for save in saves], progress := (progress.start, progress.total)
        ),
        track_lists.last_step + 1 >= coalesce(parts.total_steps, parts.progress.total),
        part_places.root,
        lot_lists.lots,
        track_lists.tracks
    ) as shape
from parts
left join part_places using (part_id)
left join lot_lists using (part_id)
left join track_lists using (part_id);
