-- One row per path or pattern that has been read, and when the logs were last looked through for alerts.
create table read_paths (path varchar, looked_at double);
