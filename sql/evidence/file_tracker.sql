-- A log names the folder of the W&B run that it opened.
insert into file_clues (part_id, host_id, strength, reason)
select part.part_id, host.part_id, 18 + step_overlap, 'one names the W&B folder of the other'
from file_pairs
where
    contains('/' || part.launch, '/' || host.tracker_folder || '/')
    or contains('/' || host.launch, '/' || part.tracker_folder || '/');
