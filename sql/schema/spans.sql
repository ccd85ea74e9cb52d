-- One row per run and range of a lot's steps: whether it is `current`, `abandoned` or `retired` in that run.
create table spans (
    run varchar,
    status varchar,
    job varchar,
    lot integer,
    track integer,
    counter varchar,
    from_step bigint,
    to_step bigint,
    preference integer,
    is_averaged boolean,
    is_contested boolean
);
