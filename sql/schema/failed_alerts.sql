-- One row per alert of the configuration whose query failed when it last ran.
create table failed_alerts (name varchar, message varchar);
