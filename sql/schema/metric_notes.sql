-- One row per `[metrics.KEY]` entry.
create table metric_notes (metric varchar, name varchar, note varchar);
