-- One row per resume at which the learning rate does not go on from where it stood.
select true as is_needed from changed_resumes join run_roles using (run) where role = 'learning_rate' limit 1;

create or replace temp table seam_rates as
with rates as (from watched_points where role = 'learning_rate' and isfinite(value)),

steps as (
    select
        *,
        lag(value) over series as before,
        -- A schedule's own largest move, per step, just before the seam.
        greatest(lag(move) over series, lag(move, 2) over series, lag(move, 3) over series) as usual_move,
        lag(job) over series as job_before
    from (
        select *, abs(value - lag(value) over (partition by run order by i)) / stride as move
        from rates
        where is_current
    )
    window series as (partition by run order by i)
)

select
    steps.run, steps.job,
    '`' || steps.metric || '` is ' || as_rounded(steps.value) || ' after the resume, against '
    || as_rounded(coalesce(redone.value, before))
    || if(redone.value is null, ' before it.', ' when its parent ran the same step.') as detail
from steps
join changed_resumes as resumes using (run, job)
left join rates as redone on redone.job = resumes.parent and redone.run = steps.run and redone.step = steps.step
where
    job_before <> steps.job and move > 3 * usual_move and steps.stride <= 5 * step_interval
    and abs(steps.value - coalesce(redone.value, before)) > 0.25 * greatest(steps.value, coalesce(redone.value, before))
    and steps.job not in (
        select job from changed_params where regexp_matches(key, '(?i)(^|[._])(lr|learning_rate|max_steps|schedul)')
    );
