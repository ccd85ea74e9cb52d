-- The rollouts of $run whose conversations the site holds: whole groups at each step, as far as $budget goes.
with indexed as (
    select * replace (coalesce(step, -1) as step), coalesce("group", task) as group_key
    from stored_rollouts
    join rollout_lots using (lot)
    where run = $run and not retired
),

-- A task draws the same number at every step, so the same tasks are followed from early to late.
groups as (
    select
        step, is_eval, group_key,
        count(*) as group_size,
        md5(min(task)) || group_key as draw,
        max(reward) as best,
        min(reward) as worst,
        list(distinct stop_reason) as stop_reasons
    from indexed
    group by step, is_eval, group_key
),

examples as (
    select step, is_eval, unnest([min_by(draw, (-best, draw)), min_by(draw, (worst, draw))]) as draw
    from groups
    group by step, is_eval
    union
    select step, is_eval, min(draw)
    from (select step, is_eval, draw, unnest(stop_reasons) as stop_reason from groups)
    group by step, is_eval, stop_reason
    qualify row_number() over (partition by step, is_eval order by count(*) desc, stop_reason) <= $stop_reasons
),

chosen_groups as (
    select step, is_eval, group_key, group_size, draw
    from groups
    qualify row_number() over (partition by step, is_eval order by draw)
            <= $groups * if(step = -1, $stepless_share, 1)
        or (step, is_eval, draw) in (select (step, is_eval, draw) from examples)
),

-- A large group gives its best and its worst.
members as (
    select
        *,
        row_number() over (in_group order by reward desc, file, line) as from_best,
        least(from_best, row_number() over (in_group order by reward, file desc, line desc)) as from_end
    from indexed
    join chosen_groups using (step, is_eval, group_key)
    window in_group as (partition by step, is_eval, group_key)
    qualify from_end <= $group_size / 2
),

marked as (
    select
        *,
        1 in (
            row_number() over (at_step order by reward desc, draw, from_best),
            row_number() over (at_step order by reward, draw, from_best desc)
        ) as is_extreme
    from members
    window at_step as (partition by step, is_eval)
),

placed as (
    select
        *,
        row_number() over (partition by step, is_eval order by is_extreme desc, draw, from_end, from_best) as place,
        dense_rank() over (order by step) - 1 as steps_before,
        step = max(step) over () as is_newest
    from marked
)

select
    -- Lots are numbered anew in a new store, which may find the old site.
    md5(concat_ws(' ', lot, file, line, task, reward, text_bytes))[:12] as id,
    file, line, "offset", nullif(step, -1) as step,
    is_eval, task, md5(group_key)[:8] as "group", group_size, reward, solved, stop_reason, turns,
    least(coalesce(text_bytes, $longest), $longest) + $overhead as cost
from placed
-- Every step gets two before any gets four. Where even that is too much: every 2nd step, every 4th...
qualify sum(cost) over (
    order by
        is_newest and place <= 4 * $group_size desc,
        (place + 1) // 2,
        nullif(steps_before & -steps_before, 0) desc nulls first,
        step desc, is_eval, place
) <= $budget
order by step nulls first, is_eval, draw, from_best;
