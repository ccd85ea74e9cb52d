-- One row per glob for the metrics that play a role. The lowest `preference` wins.
create table role_patterns (role varchar, pattern varchar, preference integer);
