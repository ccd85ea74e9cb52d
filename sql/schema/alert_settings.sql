-- The `[alerting]` table of the configuration, as one row. `grace` is in seconds.
create table alert_settings (silent_kinds varchar[], grace double);
