-- One row per `[derived]` entry: the metrics that it reads, and the query for its rows.
create table derived_metrics (name varchar, inputs varchar[], query varchar);
