-- One row per run that has an open job: its `stalled` alert, in force once its deadline has passed.
create table stall_alerts (
    run varchar, job varchar, kind varchar, step bigint, message varchar, key varchar, happened_at double,
    shown_from double, shown_until double
);

delete from stall_alerts where run in (select run from changed_runs);

select true as is_needed from job_deadlines limit 1;

insert into stall_alerts by name
select
    run, job, 'stalled' as kind,
    coalesce(last_step, resumed_at) as step,
    job_title(slurm_id, file, attempt)
    || coalesce(' has logged no step since step ' || last_step, ' has fallen silent before its first step')
    || coalesce('; a step usually takes ' || as_duration(seconds_per_step), '') || '.'
    || coalesce(' Its last error: ' || logged_evidence, '') as message,
    concat_ws(':', 'stalled', job_key, last_step) as key,
    stalls_at as happened_at,
    stalls_at as shown_from,
    -- A stall that was watched as it happened is still news after a weekend.
    open_until + if(grew_at is not null and may_be_open, 6 * 86400, 0) as shown_until
from changed_jobs
join job_outcomes using (run, job)
left join (select run, seconds_per_step from run_paces) using (run)
where is_since_tip and open_until is not null and run not in (select run from run_outcomes where is_complete)
qualify row_number() over (partition by run order by last_activity desc, position desc) = 1 and open_until > stalls_at;
