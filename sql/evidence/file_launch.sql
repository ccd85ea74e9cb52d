-- Files in one launch folder, or with one time in their names.
insert into file_clues (part_id, host_id, strength, reason, series)
select
    part.part_id, host.part_id, 12 + step_overlap + time_overlap, 'it is of the same launch',
    if(agrees_from_start = false and part.process = '' and part.kind <> host.kind, part.kind, null)
from file_pairs
where
    part.place = host.place and not are_alike
    and part.launch || part.date <> '' and host.launch || host.date <> ''
    and (starts_with(part.launch, host.launch) or starts_with(host.launch, part.launch)) and part.date = host.date
    and (part.unsplit_name in ('', host.unsplit_name) or host.unsplit_name = '' or not part.is_log)
    -- An evaluation that was run afterwards is a job of its own.
    and not (part.is_log and coalesce(part.purpose <> 'training' and part.file_records = 0, false));
