-- One row per value not yet sealed. For each `recent_x` there is a view `stored_x` that adds the sealed rows.
create table recent_points (
    lot integer,
    track integer,
    line bigint,
    step bigint,
    metric varchar,
    value double,
    time double,
    step_source varchar,
    is_time_estimated boolean
);
