-- One row per arm: the mean and spread of a role or metric over one set of steps, the same for every arm.
--
-- The set is the last `width` steps up to the target that all arms logged, and reaches back no further than `width`
-- logging intervals. Arms that log at different steps are read at those of the sparsest, by interpolation.
-- With another `axis`, tokens or hours stand in for steps.
create or replace macro compare_at(
    wanted, at_step := null, width := 10, baseline := null, arms := null, axis := 'step', at_amount := null
) as table
with spaced as materialized (
    select *, lead(x) over by_x as next_x, lead(value) over by_x as next_value, lead(step) over by_x as next_step
    from arm_points(wanted, arms, baseline, axis)
    window by_x as (partition by run order by x, step)
),

extents as (
    select
        run,
        min(metric) as metric,
        max(counter) as counter,
        count(value) as points,
        min(x) as first_x,
        max(x) as last_x,
        coalesce(quantile_disc(nullif(next_x - x, 0), 0.5), 1) as spacing
    from spaced
    group by run
),

-- Arms with different logging intervals often share their first step, and no other.
shared as (
    select x from spaced
    where axis = 'step' and x > 1
    group by x
    having count(*) = (select count(last_x) from extents)
),

target as (
    select case
        when width < 1 then error('The width must be at least 1.')
        when axis != 'step' and at_step is not null then error('With this axis, give at_amount in place of at_step.')
        else coalesce(at_step, at_amount, (select max(x) from shared), (select min(last_x) from extents))::double
    end as x
),

present as (
    select extents.run, extents.spacing, count(*) as recent_points
    from extents
    cross join target
    join spaced on spaced.run = extents.run and spaced.x <= target.x and spaced.x > target.x - width * spacing
    where last_x >= target.x
    group by all
),

marks as (
    select distinct spaced.x
    from spaced
    join (from present order by spacing desc, recent_points, run limit 1) as sparsest using (run)
    cross join target
    where spaced.x <= target.x and spaced.x > target.x - width * spacing
),

readings as (
    select
        spaced.run,
        marks.x,
        marks.x = spaced.x as is_logged,
        (marks.x - spaced.x) / (next_x - spaced.x) as share,
        case when is_logged then value else (1 - share) * value + share * next_value end as value,
        case when is_logged then step else step + round(share * (next_step - step))::bigint end as step
    from spaced
    join present using (run)
    join marks on marks.x >= spaced.x and marks.x < coalesce(next_x, 'infinity')
    -- No line is drawn across a gap.
    where is_logged or next_x - spaced.x <= spacing * (select gap_intervals from settings)
),

common as (
    select x, bool_and(is_logged) as is_exact
    from readings
    group by x
    having count(*) = (select count(*) from present)
    qualify is_exact or not bool_or(is_exact and x > 1 and axis = 'step') over ()
),

measured as (
    select
        run,
        count(*) as points,
        min(step) as from_step,
        max(step) as to_step,
        avg(value) as mean,
        spread(value) as std,
        bool_and(is_logged) as is_logged
    from readings
    where x in (select x from common order by x desc limit width)
    group by run
)

select
    extents.run,
    extents.metric,
    case when axis = 'step' then target.x::bigint else measured.to_step end as step,
    coalesce(measured.points, 0) as points,
    measured.from_step,
    measured.to_step,
    measured.mean,
    measured.std,
    measured.mean - (select mean from measured where run = baseline) as difference,
    target.x as amount,
    case
        when measured.run is not null then null
        when extents.points = 0 then 'It has no finite value of ' || extents.metric || '.'
        when last_x is null then 'Its ' || replace(axis, 'gpu_', 'GPU-') || ' are not known.'
        when last_x < target.x then 'It ends at ' || as_amount(last_x, axis) || '.'
        when first_x > target.x then 'It starts at ' || as_amount(first_x, axis) || '.'
        when present.run is null then 'It has a gap at ' || as_amount(target.x, axis) || '.'
        else 'The arms have no stretch in common before ' || as_amount(target.x, axis) || '.'
    end as reason,
    case
        when axis != 'step' then null
        when min(counter) over () != max(counter) over ()
            then 'The arms count different things: this one counts ' || coalesce(nullif(counter, ''), 'step') || 's.'
        when not is_logged then 'It logs at other steps than the rest, so its values are interpolated.'
    end as doubt
from extents
cross join target
left join present using (run)
left join measured using (run)
order by extents.run;
