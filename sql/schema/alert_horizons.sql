-- One row per run: what happened to it before `since` is history. Its alerts were last noted at `revision`.
create table alert_horizons (run varchar, since double, revision varchar);
