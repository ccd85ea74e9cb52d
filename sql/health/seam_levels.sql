-- One row per resume and role: the child's first five values against the twenty before the seam.
-- They disagree if `excess` is over 1.
select true as is_needed from changed_resumes limit 1;

create or replace temp table seam_levels as
with audited as not materialized (
    from watched_points
    where role in ('loss', 'reward', 'entropy') and isfinite(value)
),

openings as (
    select run, job, role, metric, parent, min(i) as i
    from audited
    join changed_resumes using (run, job)
    where is_current
    group by all
),

around as (
    select
        openings.*, points.step as point_step, points.value,
        if(k in (-20, 0), null, points.change) as change,
        if(k < 0, points.value, null) as before,
        if(k >= 0, points.value, null) as after
    from (select * replace (i + k as i) from openings, range(-20, 5) as offsets (k)) as openings
    join (
        select run, role, job, i, step, value, value - lag(value) over (partition by run, role order by i) as change
        from audited
        where i is not null
    ) as points using (run, role, i)
    where k < 0 or points.job = openings.job
),

compared as (
    select
        around.run, around.job, around.role, around.metric,
        count(before) as points_before,
        median(if(k >= -3, before, null)) as level_before,
        regr_intercept(if(k >= -10, before, null), k - 2) as trend,
        median(redone.value) as level_redone,
        median(after) as level_after,
        sqrt(avg(if(k < 0, change * change, null)) / 2) as noise,
        sqrt(avg(if(k >= 0, change * change, null)) / 2) as noise_after,
        median(if(redone.value is null, null, around.value)) as level_redoing,
        -- The scatter around a line, which exceeds `noise` where noise has memory.
        sqrt(greatest(regr_syy(before, k) * (1 - regr_r2(before, k)), 0) / (points_before - 2)) as wander,
        max(if(k < 0, point_step, null)) as step_before
    from around
    left join (from audited where not is_current) as redone
        on redone.run = around.run and redone.role = around.role and redone.job = around.parent
        and redone.step = around.point_step
    group by around.run, around.job, around.role, around.metric
    having
        points_before >= 5 and count(after) >= 3
        -- Across lost logs, a difference means nothing.
        and min(if(k >= 0, point_step, null)) - step_before <= 5 * (step_before - min(point_step)) / (points_before - 1)
),

judged as (
    select
        *,
        -- Any one explanation will do: a child may rightly differ from a parent that was blowing up.
        least(abs(level_after - level_before), abs(level_after - trend), abs(level_redoing - level_redone))
            as shift,
        shift / greatest(
            3.2 * greatest(noise, wander) * (1 + 6 / points_before),
            2.5 * noise_after,
            -- A loss falls by itself where an epoch begins, which is where many checkpoints are.
            abs(level_before) * if(role = 'loss' and level_after < level_before and level_redone is null, 0.5, 0.15),
            1e-3
        ) as excess
    from compared
)

select
    run, job, excess,
    '`' || metric || '` is ' || as_rounded(coalesce(level_redoing, level_after))
    || ' after the resume, against ' || as_rounded(coalesce(level_redone, level_before))
    || if(level_redone is null, ' before it', ' when its parent ran the same steps')
    || '; its noise is ' || printf('%.2g', noise) || '.' as detail
from judged;
