-- One row per lot, track and job: the steps of a file that are that job's. A part with no track has one row.
create table job_lots (
    job varchar,
    file varchar,
    lot integer,
    track integer,
    counter varchar,
    is_provisional boolean,
    from_step bigint,
    to_step bigint
);
