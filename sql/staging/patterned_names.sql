-- One row per part whose folders give its run a name, by `run_pattern` in the configuration.
create table patterned_names (part_id integer, by_root varchar, by_experiment varchar);

delete from patterned_names where part_id in (select part_id from reshaped_parts);

select true as is_needed from settings where run_pattern is not null limit 1;

insert into patterned_names
select part_id, patterned_name(root, run_pattern), patterned_name(experiment, run_pattern)
from part_places, settings
where part_id in (select part_id from reshaped_parts) and run_pattern is not null;
