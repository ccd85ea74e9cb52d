-- One row per run and note that the configuration puts at a step.
create or replace view step_notes as
select run, unnest(notes, recursive := true) from run_entries;
