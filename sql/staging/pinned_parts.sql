-- One row per reshaped part and run in which the configuration may put one of its jobs.
select true as is_needed from run_settings where len(roots) + len(jobs) > 0 limit 1;

create or replace temp table pinned_parts as
select part_id, run
from (select part_id, file_id from parts where kind <> 'rollouts' and part_id in (select part_id from reshaped_parts))
join (select file_id, path from files) using (file_id)
join part_places using (part_id)
cross join run_settings
where
    len([pin for pin in roots if names_folder(pin, root, experiment)]) > 0
    or len([
        pin for pin in jobs if split_part(pin, '#', 1) = slurm_id or is_pinned_by(path, split_part(pin, '#', 1))
    ]) > 0;
