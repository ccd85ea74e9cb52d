select runs.* replace (epoch(last_activity) as last_activity), history, settled_before, layout
from runs
left join run_revisions using (run)
where run in ({runs});
