-- One row per `[runs.NAME]` entry. `run` may be a glob.
create table run_settings (
    run varchar,
    label varchar,
    color varchar,
    seed_group varchar,
    roots varchar[],
    jobs varchar[],
    stages boolean,
    hidden boolean,
    tags varchar[],
    note varchar,
    notes struct(step bigint, note varchar)[],
    "position" integer
);
