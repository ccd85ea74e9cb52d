-- One row per alert in force. `key` names one occurrence, and stays the same as the run goes on or is renamed.
-- Those that need no look any more are folded: resolved, told by another alert, or of a hidden or old run.
create or replace view alerts as
with raised as (
    select value_alerts.* replace (message || coalesce(context, '') as message)
    from value_alerts
    left join alert_contexts using (run, "key", onset)
    union all by name from job_alerts
    union all by name from stall_alerts
    union all by name from node_alerts
    union all by name from raised_alerts where source = 'config'
)

select
    run, kind, step, message, "key", as_timestamp(happened_at) as happened_at, job, last_step, resolution,
    resolution is not null or is_told_elsewhere is true or is_hidden
    or coalesce(activity.last_activity < epoch_now() - 14 * 86400, false) as is_folded
from raised
join (select run, is_hidden from run_outcomes where is_training) using (run)
join (select run, max(last_activity) as last_activity from stitched_jobs group by run) as activity using (run)
left join (select run, slurm_trusted_until(seen_at) as queued_until from queued_runs) using (run)
where
    coalesce(shown_from <= epoch_now(), true) and coalesce(shown_until > epoch_now(), true)
    and (source = 'config' or kind not in (select unnest(silent_kinds) from alert_settings))
    and not coalesce(kind = 'unfinished' and queued_until > epoch_now(), false);
