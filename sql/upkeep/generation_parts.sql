-- One row: when generation $2 of file $1 was first seen, its first mtime, and its parts.
select coalesce(min(seen_at), 0), coalesce(min(first_mtime), 0), coalesce(list(part_id order by ordinal), [])
from (from parts union all by name from forgotten_parts)
where file_id = $1 and generation = $2;
