-- A log names the tracker's run that it opened. Resumes share that id, and then the times decide.
insert into file_clues (part_id, host_id, strength, reason)
select part.part_id, host.part_id, 15 + time_overlap, 'it has the same run id in the tracker'
from file_pairs
where part.tracker_id = host.tracker_id and part.is_log <> host.is_log
qualify time_overlap > 0.5 or count(*) over (partition by part.tracker_id) = 1;
