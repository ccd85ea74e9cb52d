-- One row per run with a job in the queue. Like all of Slurm's word on the present, it lapses unless renewed.
create table queued_runs (run varchar, seen_at double);
