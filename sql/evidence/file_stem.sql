-- A table with the name of one log, over the same steps: `ppo_train.log` and `ppo_metrics.csv`.
insert into file_clues (part_id, host_id, strength, reason)
select part.part_id, host.part_id, enough() + step_overlap, 'it is a table of the same name'
from file_pairs
where
    (part.place, part.launch, part.date, part.unsplit_name) = (host.place, host.launch, host.date, host.unsplit_name)
    and part.unsplit_name <> '' and not part.is_log and host.is_log and not are_alike and host.declared is null
    and (step_overlap > 0.5 or part.counter <> host.counter or is_finer)
-- Where values can be compared, they decide.
qualify agreeing_steps is null and count(*) over (partition by part.part_id) = 1;
