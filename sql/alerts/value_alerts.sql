-- One row per alert that comes from values: the latest 20 of each run and kind. Its `metric` began to move at `onset`.
create table value_alerts (
    run varchar, job varchar, kind varchar, metric varchar, onset bigint, step bigint, last_step bigint,
    message varchar, resolution varchar, key varchar, happened_at double
);

delete from value_alerts
where exists (from runs_to_examine where runs_to_examine.run = value_alerts.run and step >= settled_before);

insert into value_alerts by name
with findings as (
    select run, kind, metric, onset, step, last_step, message, resolution from level_shifts
    union all by name from grad_spikes
    union all by name from non_finite_values
    union all by name from eval_divergences
),

placed as (
    select findings.*, clock.time, spans.job
    from findings
    join runs_to_examine using (run)
    join spans on spans.run = findings.run and status = 'current' and findings.step between from_step and to_step
    join stitched_jobs as jobs on jobs.job = spans.job and jobs.counter = spans.counter
    left join watched_points as clock
        on clock.run = findings.run and clock.step = findings.step and clock.role = 'clock' and clock.is_current
    where findings.step >= settled_before
    qualify row_number() over (
        partition by findings.run, findings.kind, findings.step
        order by findings.step between jobs.first_step and jobs.last_step desc nulls last, preference
    ) = 1
)

select
    placed.* exclude (time) replace (coalesce(onset, step) as onset),
    concat_ws(':', placed.kind, job_key, step) as key,
    coalesce(time, last_activity) as happened_at
from placed
-- What a fork inherits is told once, in the run where it happened.
join changed_jobs using (run, job)
qualify row_number() over (partition by run, placed.kind order by step desc) <= 20;
