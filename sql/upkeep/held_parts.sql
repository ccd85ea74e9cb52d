-- One row per part with rows in the segments $1, and whether any of those is damaged.
select part_id, bool_or(fault is not null)
from segments
join segment_contents using (file)
join lots on lots.lot = segment_contents.id
where list_contains($1, file) and table_name <> 'cursors'
group by part_id;
