-- One row per root or job in the configuration that matches none.
create table idle_pins (run varchar, pin varchar);
