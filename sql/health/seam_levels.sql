-- One row per resume and role: the child's first five values against the twenty before the seam.
-- They disagree if `excess` is over 1.
create or replace temp table seam_levels as
with audited as (
    from watched_points
    where role in ('loss', 'reward', 'entropy') and isfinite(value) and run in (select run from changed_resumes)
),

openings as (
    select run, job, role, metric, min(i) as i
    from audited
    where is_current
    group by all
),

around as (
    select
        openings.*,
        points.i - openings.i as k,
        points.step as point_step,
        points.value,
        points.value - lag(points.value) over (
            partition by openings.run, openings.job, openings.role, k < 0 order by k
        ) as change
    from openings
    join audited as points on points.run = openings.run and points.role = openings.role
        and points.i between openings.i - 20 and openings.i + 4
    where k < 0 or points.job = openings.job
),

compared as (
    select
        around.run, around.job, around.role, around.metric, resumes.parent,
        count(*) filter (k < 0) as points_before,
        median(around.value) filter (k between -3 and -1) as level_before,
        regr_intercept(around.value, k - 2) filter (k between -10 and -1) as trend,
        median(redone.value) as level_redone,
        median(around.value) filter (k >= 0) as level_after,
        sqrt(avg(change * change) filter (k < 0) / 2) as noise,
        sqrt(avg(change * change) filter (k >= 0) / 2) as noise_after,
        median(around.value) filter (redone.value is not null) as level_redoing,
        -- The scatter around a line, which exceeds `noise` where noise has memory.
        sqrt(greatest(
            regr_syy(around.value, k) filter (k < 0) * (1 - regr_r2(around.value, k) filter (k < 0)), 0
        ) / (points_before - 2)) as wander
    from around
    join changed_resumes as resumes using (run, job)
    left join audited as redone
        on redone.run = around.run and redone.role = around.role and redone.job = resumes.parent
        and redone.step = around.point_step and not redone.is_current
    group by around.run, around.job, around.role, around.metric, resumes.parent
    having
        points_before >= 5 and count(*) filter (k >= 0) >= 3
        -- Across lost logs, a difference means nothing.
        and min(point_step) filter (k >= 0) - max(point_step) filter (k < 0)
        <= 5 * (max(point_step) filter (k < 0) - min(point_step)) / (points_before - 1)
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
