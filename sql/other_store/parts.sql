-- One row per part that another output folder read itself. What it copied from others stays there: two folders may
-- follow each other.
with part_tracks as (
    select part_id, list(tracks order by track) as tracks from tracks group by part_id
),

part_lots as (
    select part_id, list((is_provisional, lot) order by lot) as lots from lots group by part_id
)

select parts, files, coalesce(tracks, []), coalesce(lots, []), hash(parts, tracks, lots, files.grew_at, files.size)
from parts
join files using (file_id)
left join part_tracks using (part_id)
left join part_lots using (part_id)
where origin is null
order by parts.mtime desc, part_id;
