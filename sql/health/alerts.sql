-- One row per alert in force. `key` names one occurrence, and stays the same as the run goes on or is renamed.
create or replace view alerts as
select run, kind, step, message, "key", as_timestamp(happened_at) as happened_at
from (
    from point_alerts
    union all by name from job_alerts
    union all by name from stall_alerts
    union all by name from raised_alerts where source = 'config'
)
where coalesce(shown_from <= epoch_now(), true) and coalesce(shown_until > epoch_now(), true);
