-- One row per file: its bookmark, its newest cursor that can still be read, and its newest generation.
select file_id, bookmark, state, generation, size
from files
left join (select file_id, arg_max(state, lot) as state from stored_cursors group by file_id) using (file_id)
left join (select file_id, max(generation) as generation from parts group by file_id) using (file_id);
