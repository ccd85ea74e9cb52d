-- The tracker summed up stand-in steps; this puts in the real ones.
update tracks
set
    counter = $counter, step_source = $step_source, first_step = $first_step, last_step = $last_step,
    min_step = $min_step, step_interval = $step_interval, has_duplicates = $has_duplicates
where part_id = $part_id and counter in ('', record_counter()) and not is_stray;
