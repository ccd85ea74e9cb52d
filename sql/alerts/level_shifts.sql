-- Finds each episode in which a series is bad. It lasts until the series has made up three quarters of the change.
select true as is_needed from bad_blocks union all select true from reward_drops limit 1;

insert into value_findings by name
with onsets as (
    select *, reference + (lasting - reference) / 4 as normal_level
    from (
        from bad_blocks

        union all by name

        select
            run, metric, first_step, step, spacing, settled_before, step as seen_at, 4 as size, -1 as sign,
            'reward_dip' as kind, 'reward' as role, 'reward' as source,
            -level_before as reference, -level_after as level, -level_after as lasting
        from reward_drops
        join runs_to_examine using (run)
    )
    where seen_at >= settled_before
    qualify row_number() over (partition by run, kind order by step desc) <= 200
),

recovered as (
    select
        onsets.*,
        (
            select min(later.step)
            from level_blocks as later
            where
                later.run = onsets.run and later.source = onsets.source and later.size = onsets.size
                and later.step > onsets.step + onsets.size * onsets.spacing
                and later.smooth < onsets.normal_level
        ) as recovered_by
    from onsets
),

episodes as (
    select *, count(*) filter (is_first) over (partition by run, role order by step, size, source) as episode
    from (
        select *, coalesce(step > max(coalesce(recovered_by, 1e18)) over earlier, true) as is_first
        from recovered
        window earlier as (partition by run, role order by step, size, source rows between unbounded preceding and 1 preceding)
    )
),

-- A dip that deepens is a collapse.
firsts as (
    select
        *,
        if(bool_and(recovered_by is not null) over whole, arg_min(recovered_by, (size, -recovered_by)) over whole, null)
            as last_step
    from episodes
    window whole as (partition by run, role, episode)
    qualify row_number() over (whole order by kind = 'reward_dip', step, size, source, level desc) = 1
),

-- The point after which the series lies, on the whole, furthest beyond the middle of its change.
located as (
    select
        run, role, episode,
        arg_max(point_step, (excess, point_step)) as began_at
    from (
        select
            firsts.run, firsts.role, episode, points.step as point_step,
            sum(firsts.sign * value - (reference + level) / 2)
                over (partition by firsts.run, firsts.role, episode order by points.step desc) as excess
        from firsts
        join watched_points as points on points.run = firsts.run and points.role = firsts.source and i is not null
            and points.step between firsts.first_step - 2 * size * spacing and firsts.step
        where source in ('reward', 'entropy', 'step_time', 'sampler_mismatch')
    )
    group by all
)

select
    run, kind, role, metric, seen_at, last_step, normal_level,
    coalesce(began_at, first_step) as onset,
    if(kind like '%collapse', firsts.step, onset) as step,
    case
        when kind like '%collapse' then named || 'fell ' || moved || ' by step ' || firsts.step || '.'
        when kind = 'reward_dip' then named || 'dropped ' || moved || ' at step ' || onset || '.'
        when kind = 'slowdown' then 'Steps slowed from ' || as_duration(reference) || ' to ' || as_duration(level)
            || ' at step ' || onset || '.'
        when kind = 'no_learning_signal' then 'There is next to nothing to learn from since step ' || onset || ': '
            || named || if(source = 'grad_norm', 'is 0.', printf('leaves %.0f%% of the batch.', 100 * (1 - level)))
        else named || 'rose ' || moved || ' by step ' || firsts.step || '.'
    end as message
from (
    select
        *,
        '`' || metric || '` ' as named,
        'from ' || as_rounded(sign * reference + 0) || ' to ' || as_rounded(sign * level + 0) as moved
    from firsts
) as firsts
left join located using (run, role, episode);
