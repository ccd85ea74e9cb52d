-- One row per time that a log names the step and the path of a checkpoint that it wrote.
create table recent_saves (lot integer, step bigint, path varchar);
