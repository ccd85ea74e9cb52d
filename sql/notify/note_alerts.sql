-- Records the alerts of $runs that were not seen before, each as news or as history.
insert into sent_alerts
with activity as (
    select run, since, max(last_activity) >= since as is_active
    from stitched_jobs
    join alert_horizons using (run)
    where run in (select unnest($runs::varchar[]))
    group by run, since
),

-- After an upgrade or an edit of the configuration, steps that were read long ago may raise alerts.
read_before as (
    select job, max(reached) as reached
    from (select unnest($files::varchar[]) as file, unnest($steps::bigint[]) as reached)
    join (select job, unnest(files) as file from stitched_jobs) using (file)
    group by job
),

unseen as (
    select distinct on ("key")
        "key",
        replace(concat(run, ': ', kind, ' at step ' || step, '. ', message, ' ' || resolution), chr(10), ' ') as text,
        coalesce(epoch(happened_at) >= since, true) as is_recent,
        $can_send and case
            when list_contains($just_found::varchar[], run) or is_hidden or (is_folded and resolution is null) then false
            when kind in ('job_failed', 'crash_loop', 'stalled', 'unfinished', 'completed', 'no_progress', 'bad_node')
                then is_recent
            when step <= reached then false
            -- The others are timed by what the log prints, in a time zone that it does not name.
            else is_active and (is_recent or not $has_new_path)
        end as is_due
    from alerts
    join activity using (run)
    join (select run, is_hidden from run_outcomes) using (run)
    left join read_before using (job)
    anti join sent_alerts using ("key")
    order by "key", run
)

select "key", case when is_due then text end, $now, coalesce(is_due, false), [] from unseen;
