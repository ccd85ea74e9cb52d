-- One row per alert that comes from values: the latest 20 of each run and kind. Its `metric` began to move at `onset`,
-- which was plain by `seen_at`. It lasts until the series, turned so that higher is worse, is under `normal_level`.
create table value_alerts (
    run varchar, job varchar, kind varchar, role varchar, metric varchar, onset bigint, step bigint, seen_at bigint,
    last_step bigint, normal_level double, message varchar, resolution varchar, key varchar, happened_at double,
    is_told_elsewhere boolean
);

select true as is_needed from value_findings union all select true from value_alerts limit 1;

create or replace temp table new_value_alerts as
with levels as (
    select run, role, metric, step, smooth from level_blocks where size in (4, 8)
    union all
    select run, role, metric, step, -value from watched_points where role = 'eval_score' and i is not null
    union all
    select run, 'finite', metric, last_step, null from changed_metrics where isfinite(last_value) and metric <> 'lm loss'
),

standing as (
    select alerts.* replace (coalesce(alerts.last_step, (
        select min(levels.step)
        from levels
        where
            levels.run = alerts.run and levels.role = alerts.role and levels.metric = alerts.metric
            and levels.step >= settled_before and coalesce(smooth < normal_level, alerts.resolution is null)
    )) as last_step)
    from value_alerts as alerts
    join runs_to_examine using (run)
    where seen_at < settled_before
),

findings as (select * replace (coalesce(onset, step) as onset, coalesce(seen_at, step) as seen_at) from value_findings),

placed as (
    select findings.*, clock.time, spans.job
    from findings
    join runs_to_examine using (run)
    join spans on spans.run = findings.run and status = 'current' and findings.step between from_step and to_step
    join stitched_jobs as jobs on jobs.job = spans.job and jobs.counter = spans.counter
    left join watched_points as clock
        on clock.run = findings.run and clock.step = findings.step and clock.role = 'clock' and clock.is_current
    where seen_at >= settled_before
    qualify row_number() over (
        partition by findings.run, findings.kind, findings.step
        order by findings.step between jobs.first_step and jobs.last_step desc nulls last, preference
    ) = 1
),

fresh as (
    select
        placed.* exclude (time),
        concat_ws(':', placed.kind, job_key, step) as key,
        coalesce(time, last_activity) as happened_at
    from placed
    -- What a fork inherits is told once, in the run where it happened.
    join changed_jobs using (run, job)
    anti join standing on standing.run = placed.run and standing.role = placed.role
        and (standing.kind = placed.kind or placed.kind = 'reward_dip')
        and (standing.resolution is null and standing.last_step is null or standing.last_step >= placed.step
            or (placed.kind = 'non_finite' and placed.resolution is not null and standing.job = placed.job))
)

select * replace (
    coalesce(resolution, 'It was back to normal by step ' || last_step || '.') as resolution
)
from (from standing union all by name from fresh)
qualify row_number() over (partition by run, kind order by step desc) <= 20;

delete from value_alerts where run in (select run from runs_to_examine);

-- What begins within ten logged steps of something graver is the same episode, unless it outlasts that.
insert into value_alerts by name
with graded as (
    select
        *,
        list_position([
            'non_finite', 'resume_mismatch', 'reward_collapse', 'entropy_collapse', 'no_learning_signal',
            'eval_divergence', 'reward_dip', 'sampler_mismatch', 'truncation', 'slowdown', 'grad_spike'
        ], kind) as grade
    from (
        from new_value_alerts
        union all by name
        select run, 'resume_mismatch' as kind, step as onset from audited_seams where verdict = 'mismatch'
    )
)

select own.* exclude (grade) replace (exists (
    from graded as other
    where
        other.run = own.run and other.grade < own.grade and abs(other.onset - own.onset) <= 10 * step_interval
        and (other.resolution is null or own.resolution is not null)
) as is_told_elsewhere)
from graded as own
join runs_to_examine using (run)
where "key" is not null;
