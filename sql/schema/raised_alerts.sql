-- One row per alert that a query in the configuration raised. Those have the `source` `config`.
create table raised_alerts (
    source varchar,
    run varchar,
    kind varchar,
    step bigint,
    message varchar,
    key varchar,
    happened_at double,
    shown_from double,
    shown_until double
);
