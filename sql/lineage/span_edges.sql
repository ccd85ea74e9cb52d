-- The rows of `new_edges` for every run, to tell the next build where a run's spans have changed.
create table span_edges (run varchar, step bigint, digest ubigint);

delete from span_edges where run in (select run from redrawn_runs);

insert into span_edges from new_edges where run in (select run from redrawn_runs);
