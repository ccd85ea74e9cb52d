-- One row per kind of warning or error line and stretch of steps. Lines that no step was known for may have a time.
create table recent_log_events (
    lot integer, kind bigint, step bigint, last_step bigint, time double, count bigint, example varchar
);
