-- Whether any of these parts has the setting under which a Trainer also logs at step 1.
select count(*) > 0
from stored_params
join lots using (lot)
where list_contains($parts, part_id) and key = 'logging_first_step' and lower(value) = 'true';
