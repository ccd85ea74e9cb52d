-- Each process of a job may open an event file of its own.
insert into file_clues (part_id, host_id, strength, reason)
select
    part.part_id, host.part_id, 11 + 1 / (1 + abs(part.opened_at - host.opened_at)),
    'it was opened together with it'
from file_pairs
where
    folder_name(part.path) = folder_name(host.path) and not are_alike
    and (abs(part.opened_at - host.opened_at) <= 120 or time_overlap > 0.5);
