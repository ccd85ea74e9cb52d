-- A run keeps the horizon that it got when it was first seen, until the rules for alerts change.
merge into alert_horizons
using (select unnest($runs::varchar[]) as run, unnest($revisions::varchar[]) as revision) as changed
on alert_horizons.run = changed.run
when matched then update set revision = changed.revision, since = if($has_new_rules, greatest(since, $since), since)
when not matched then insert values (changed.run, $since, changed.revision);
