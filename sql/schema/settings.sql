-- The configuration as of the last commit, so that the views follow it in any client.
create table settings (
    run_pattern varchar,
    group_pattern varchar,
    overlap varchar,
    ema_weight double,
    mean_window integer,
    gap_intervals double,
    layout varchar
);
