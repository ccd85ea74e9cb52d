-- One row per point at which the reward drops at once by 18% or more, for the next 4, 8 or 12 points.
-- Noise that has memory wanders as far by itself, so the drop is scored by what each point adds to the one before.
select true as is_needed from watched_points where role = 'reward' limit 1;

create or replace temp table reward_drops as
with points as (
    select
        run, metric, step, i, value, stride,
        value - lag(value) over series as change,
        value - lag(value, 6) over series as long_change
    from watched_points
    where role = 'reward' and i is not null
    window series as (partition by run order by i)
),

candidates as (
    select
        *,
        least(i, 200) as seen,
        least(avg(value) over lately, median(value) over lately) as level_before,
        quantile_disc(value, 0.2) over lately as low_before,
        max(value) over past - min(value) over past as extent,
        greatest(avg(change * change) over past / 2, avg(change * change) over lately / 3, 1e-24) as jitter,
        -- An earlier dip weighs less in a median than in a variance.
        greatest(least(var_pop(long_change) over past / 2, 2 * (median(abs(long_change)) over past) ** 2), jitter) as variance,
        -- A short past hides some of it.
        least(1.15 * (1 - jitter / variance) + 1.1 / sqrt(seen), 0.95) as memory
    from points
    window
        series as (partition by run order by i),
        past as (series rows between 200 preceding and 1 preceding),
        lately as (series rows between 10 preceding and 1 preceding)
    qualify i >= 12 and level_before - value > greatest(0.09 * abs(level_before), 1.5 * sqrt(jitter))
),

measured as (
    select
        candidates.*, width,
        max(later.step) as until_step,
        any_value(level_before) - avg(later.value) as fall,
        any_value(level_before) - quantile_disc(later.value, 0.8) as least_fall
    from candidates
    cross join (values (4), (8), (12)) as widths (width)
    join (select run, step, value, i - ahead as i, ahead from points, range(12) as offsets (ahead)) as later
        using (run, i)
    where ahead < width
    group by all
    having count(*) = width
)

select
    run, metric, step as first_step, until_step as step, level_before, level_before - fall as level_after,
    greatest(stride, 1) as spacing
from (select *, level_before - value as first_fall, 1 - memory as fresh from measured)
where
    fall > greatest(0.18 * abs(level_before), 0.1 * extent) and least_fall > greatest(fall / 2, level_before - low_before)
    and first_fall - memory * (first_fall + change) + fresh * fresh * (width * fall - first_fall)
    > (4.2 + 30 / seen + 1.5 * memory ** 4)
    * sqrt((1 + (width - 1) * fresh * fresh) * jitter * (1 + memory) * (1 + width / 10));
