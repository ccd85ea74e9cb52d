-- One row per file of rollouts.
create table rollout_lots (lot integer, run varchar, file varchar, retired boolean);
