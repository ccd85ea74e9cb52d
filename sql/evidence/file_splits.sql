-- `x-train.csv` and `x-eval.csv`, or `train/` and `validation/`.
insert into file_clues (part_id, host_id, strength, reason)
select part.part_id, host.part_id, 14 + step_overlap + time_overlap, 'it holds the ' || part.split || ' results'
from file_pairs
where
    (part.place, part.launch, part.date, part.unsplit_name) = (host.place, host.launch, host.date, host.unsplit_name)
    and part.split not like 'train%' and coalesce(host.split like 'train%', true)
    and part.records > 0 and host.records > 0
    and (step_overlap > 0.5 or (not part.is_log and (step_overlap > 0 or part.counter <> host.counter)));
