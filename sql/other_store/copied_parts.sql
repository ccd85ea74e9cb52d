-- One row per part that was copied from the output folder $1, be it forgotten since.
select path, generation, coalesce(ordinal, 0), part_id
from (from parts union all by name from forgotten_parts)
join files using (file_id)
where origin = $1;
