-- One row per examined run, job, role and step, for the few series that alerts go by. A run's longest series is its
-- `clock`, with the `pause` before each point. `i` counts the finite points of the current series.
-- Of a very long past, one point in each `grain` steps is taken, and all around a resume.
create or replace temp table watched_points as
with watched as (
    select run, role, metric
    from run_roles
    where role in (
        'reward', 'loss', 'entropy', 'grad_norm', 'learning_rate', 'step_time', 'eval_score', 'zero_advantage',
        'trainable', 'sampler_mismatch', 'truncation'
    )
    union all
    select run, 'clock', arg_max(metric, (points, metric)) from changed_metrics group by run
),

sampled as (
    select
        run, role, metric, step_interval,
        greatest((summary.last_step - first_step) // points, step_interval, 1) as spacing,
        least(points, (summary.last_step - context_step) // spacing) as at_hand,
        if(role = 'eval_score' or at_hand <= 10000, 0, spacing * (at_hand // 5000)) as sampled_grain,
        summary.last_step - 5000 * spacing as detailed_from
    from watched
    join runs_to_examine using (run)
    join changed_metrics as summary using (run, metric)
),

episodic_runs as (select run from run_roles where role = 'length' and regexp_matches(metric, '(?i)episod|ep_len')),

seam_steps as (
    select
        jobs.job, jobs.first_step,
        -- A mean over the episodes that have ended begins anew at a resume, with those that ended early.
        if(jobs.parent is not null and jobs.run in (from episodic_runs), jobs.first_step + 100 * jobs.step_interval, null)
            as rewards_from,
        min(child.resumed_at) as first_resume,
        max(child.resumed_at) as last_resume
    from changed_jobs as jobs
    left join changed_jobs as child on child.parent = jobs.job
    group by all
),

merged as (
    select
        run, role, metric, job, counter, step,
        status = 'current' as is_current,
        case
            when step >= detailed_from or step < first_step + 10 * step_interval
                or step between first_resume - 25 * step_interval and last_resume + 10 * step_interval then 0
            else sampled_grain
        end as grain,
        -- The variance of larger values overflows, which DuckDB takes for an error.
        avg(if(isfinite(value), least(greatest(value, -1e50), 1e50), value)) as value,
        min(time) filter (is_time_estimated is not true) as time,
        min(preference) as preference
    from changed_points
    join sampled using (run, metric)
    left join seam_steps using (job)
    where (grain = 0 or step % grain < spacing) and (role = 'reward' and step < rewards_from) is not true
    group by all
)

select
    * exclude (preference),
    if(is_current and isfinite(value), row_number() over series - 1, null) as i,
    if(role = 'clock' and job = lag(job) over series and grain + lag(grain) over series = 0,
        time - lag(time) over series, null) as pause,
    step - lag(step) over series as stride
from merged
semi join (select run, role, arg_min(counter, preference) as counter from merged group by run, role)
    using (run, role, counter)
window series as (partition by run, role, is_current and isfinite(value) order by step);
