-- One row per run: a digest of its jobs, which one more step does not change.
create table run_shapes (run varchar, shape ubigint);

delete from run_shapes where run in (select run from reshaped_runs);

insert into run_shapes by name from reshaped_runs where shape is not null;
