-- One row per watched series and block of its steps, against the blocks before it. Longer blocks see through more noise.
-- A series is turned so that higher is worse, by its `sign`. The block just before is left out of the past, as a change
-- may have begun in it.
create or replace temp table level_blocks as
with points as (
    select
        run, metric, step, stride, grain, role as source,
        case
            when role in ('zero_advantage', 'trainable', 'grad_norm') then 'no_signal'
            when role = 'clock' then 'step_time'
            else role
        end as role,
        if(role in ('reward', 'entropy'), -1, 1) as sign,
        case role
            when 'clock' then pause / stride
            when 'grad_norm' then (value = 0)::double
            when 'trainable' then 1 - value / if(max(value) over series > 1, 100, 1)
            when 'truncation' then value / if(max(value) over series > 1 or metric = 'Truncation', 100, 1)
            else value
        end as value
    from watched_points
    where
        i is not null and role not in ('loss', 'learning_rate', 'eval_score')
        -- Episodes grow longer as an agent learns.
        and not (role = 'clock' and (counter <> '' or run in (select run from run_roles where role = 'step_time')))
    window series as (partition by run, role)
),

strides as (select run, source, quantile_disc(stride, 0.5) as usual_stride from points where stride > 0 and grain = 0 group by all),

sizes (role, size) as (
    values
        ('reward', 4), ('reward', 16), ('reward', 64), ('entropy', 4), ('step_time', 8),
        ('no_signal', 4), ('no_signal', 16), ('sampler_mismatch', 4), ('sampler_mismatch', 16),
        ('truncation', 4), ('truncation', 16)
),

blocks as (
    select
        run, role, source, metric, sign, size,
        greatest(usual_stride, grain) as spacing,
        (step - 1) // (size * greatest(usual_stride, grain)) as block,
        -- Evaluations and saves slow down some steps, and a slowdown all.
        if(role = 'step_time', min(value), avg(sign * value)) as level,
        var_samp(value) as variance,
        min(step) as first_step,
        max(step) as step
    from points
    join sizes using (role)
    join strides using (run, source)
    where value is not null
    group by run, role, source, metric, sign, size, spacing, block
    having count(*) >= if(size = 8, 7, size / 2)
),

smoothed_blocks as (
    select
        *,
        row_number() over series - 1 as place,
        level - lag(level) over series as change,
        lead(step) over series as seen_at,
        least(level, lead(level) over series) as lasting,
        least(variance, lead(variance) over series) as variance_after,
        level - lag(level, 8) over series as long_change,
        avg(level) over (series rows 2 preceding) as smooth,
        -- The longer the past, the further its best moment lies from its level.
        if(place < 24 and not is_partial or size = 64, smooth, avg(level) over (series rows 11 preceding)) as steady,
        place >= case
            when is_partial then if(size = 64, 3, 11)
            -- A first reward may be that of one lucky episode.
            when role = 'reward' and size < 64 then 3
            else 1
        end as is_telling
    from blocks
    join (select run, is_partial, settled_before from runs_to_examine) using (run)
    window series as (partition by run, source, size order by step)
)

-- `noise` is the change from block to block or, where noise has memory, the scatter around a line.
select
    smoothed_blocks.*,
    least(min(steady) filter (is_telling) over past, earlier.best) as best,
    greatest(max(steady) filter (is_telling or not is_partial) over past, earlier.worst) as worst,
    coalesce(earlier.initial, avg(level) filter (place < 2) over past) as initial,
    avg(level) over recent as usual,
    avg(level) over (series rows between 6 preceding and 2 preceding) as lately,
    sqrt(greatest(
        avg(change * change) over recent / 2,
        if(role = 'step_time', 0, avg(variance) over past / size),
        regr_syy(level, place) over recent * (1 - regr_r2(level, place) over recent) / greatest(least(place - 3, 18), 1),
        0
    )) as noise,
    if(place >= 24, sqrt(var_pop(long_change) over (series rows between 201 preceding and 2 preceding) / 2), 0) as wander
from smoothed_blocks
left join (select run, unnest(remembered.levels, recursive := true) from runs_to_examine) as earlier
    using (run, source, size)
window
    series as (partition by run, source, size order by place),
    past as (series rows between unbounded preceding and 2 preceding),
    recent as (series rows between 21 preceding and 2 preceding);
