-- Finds where reward or entropy falls and stays low for two blocks of points. Longer blocks see through more noise.
create or replace temp table collapses as
with blocks as (
    select
        run, role, metric, size, i // size as block,
        count(*) as points,
        avg(value) as level,
        var_samp(value) as variance,
        max(i) as i,
        arg_max({'job': job, 'step': step, 'time': time}, i) as last
    from watched_points, (values (4), (16), (64)) as sizes (size)
    where i is not null and (role = 'reward' or (role = 'entropy' and size = 4))
    group by run, role, metric, size, block
    having points >= size / 2
),

smoothed_blocks as (
    select
        *,
        level - lag(level) over series as change,
        greatest(level, lead(level) over series) as lasting,
        least(variance, lead(variance) over series) as variance_after,
        lead(level) over series is not null as has_next,
        avg(level) over (series rows 2 preceding) as smooth
    from blocks
    window series as (partition by run, role, size order by block)
),

-- The block just before is left out of the past, as the fall may have begun in it.
-- `noise` is the change from block to block. `wander`, the scatter around a line, is larger where noise has memory.
compared as (
    select
        *,
        max(smooth) filter (block >= 1) over past as best,
        min(smooth) over past as worst,
        avg(level) filter (block < 2) over past as initial,
        avg(level) over recent as usual,
        sqrt(greatest(regr_syy(level, block) over recent * (1 - regr_r2(level, block) over recent), 0)
            / greatest(least(block - 3, 18), 1)) as wander,
        sqrt(greatest(avg(change * change) over recent / 2, avg(variance) over past / size)) as noise
    from smoothed_blocks
    window
        past as (partition by run, role, size order by block rows between unbounded preceding and 2 preceding),
        recent as (partition by run, role, size order by block rows between 21 preceding and 2 preceding)
),

low as (
    select *, if(role = 'reward', best, greatest(usual, initial)) as reference
    from compared
    where has_next and block >= 3 and case role
        when 'entropy' then initial > 0 and lasting >= 0
            and (lasting < 0.08 * initial or lasting < 0.15 * least(usual, 2 * initial))
        else best - lasting > greatest(
            0.5 * greatest(abs(best), best - worst),
            (6 + 15 / block) * greatest(noise, wander),
            4 * sqrt(variance_after / size)
        )
    end
),

-- Low stretches less than 200 points apart are one collapse.
firsts as (
    from low
    qualify coalesce(i - lag(i) over (partition by run, role order by i, size) > 200, true)
)

select
    run, last.job as job, role || '_collapse' as kind, last.step as step, last.time as time,
    '`' || metric || '` fell from ' || as_rounded(reference) || ' to ' || as_rounded(level) || ' by step '
    || last.step || '.' as message
from firsts;
