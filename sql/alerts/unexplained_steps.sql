-- One row per step of an alert whose surroundings have not been looked at, or were before all of them had been logged.
-- A run that was rebuilt has a row with no step.
create or replace temp table unexplained_steps as
with rebuilt as (select run from changed_runs where from_step is null)

select distinct run, onset as step
from value_alerts
semi join runs_to_examine using (run)
left join alert_contexts using (run, "key", onset)
where is_final is not true or run in (from rebuilt)
union all
select run, null from rebuilt semi join alert_contexts using (run);
