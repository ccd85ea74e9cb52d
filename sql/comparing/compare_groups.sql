-- One row per seed group: the mean over its seeds of `compare_at`, and Welch's 95% interval for its difference
-- from the baseline. A seed is the unit: the steps of one run are not independent of each other.
-- `arms` names groups or runs. A run in no group is a group of one, if it is named or there are no groups.
create or replace macro compare_groups(
    wanted, at_step := null, width := 10, baseline := null, arms := null, axis := 'step', at_amount := null
) as table
with everyone as materialized (
    select
        run as member,
        coalesce(seed_group, run) as name,
        kind = 'training' and not hidden as is_listed,
        seed_group is not null or count(seed_group) filter (is_listed) over () = 0 as is_usual
    from runs
),

members as materialized (
    select member, name
    from everyone
    where
        list_contains(arms::varchar[], member)
        or (is_listed and (name = baseline or coalesce(list_contains(arms::varchar[], name), is_usual)))
),

seeds as (
    select members.name, compared.*
    from compare_at(
        wanted, at_step := at_step, width := width, axis := axis, at_amount := at_amount,
        arms := (select coalesce(list(member), []) from members)
    ) as compared
    join members on members.member = compared.run
),

summed as (
    select
        name,
        count(mean) as n,
        avg(mean) as mean,
        spread(mean) as std,
        max(step) as step,
        min(from_step) as from_step,
        max(to_step) as to_step,
        max(amount) as amount,
        list(run order by run) filter (mean is not null) as runs,
        string_agg(run || ' is left out. ' || reason, ' ' order by run) as left_out,
        min(doubt) as doubt
    from seeds
    group by name
    having arms is not null or name = baseline or not bool_and(starts_with(coalesce(reason, ''), 'It has no finite'))
),

base as (
    select name, n, mean, std * std / n as variance
    from summed
    where name = coalesce(baseline, (select arg_min(name, (n = 0, name)) from summed))
),

welch as (
    select
        summed.*,
        base.name as base_name,
        base.n as base_n,
        summed.mean - base.mean as difference,
        std * std / summed.n as own_variance,
        own_variance + base.variance as total,
        1 / (pow(own_variance / total, 2) / (summed.n - 1) + pow(base.variance / total, 2) / (base.n - 1)) as df,
        case when summed.name != base.name and total > 0 then t_975(df) * sqrt(total) end as margin
    from summed
    cross join base
),

mistakes as (
    select no_such('seed group', asked, (select list(distinct name) from everyone)) as message
    from unnest(list_append(arms::varchar[], baseline::varchar)) as given (asked)
    where asked not in (select name from everyone) and (asked = baseline or asked not in (select member from everyone))
)

select
    name as seed_group,
    n,
    mean,
    difference,
    difference - margin as difference_low,
    difference + margin as difference_high,
    std,
    base_name as baseline,
    step,
    from_step,
    to_step,
    amount,
    coalesce(runs, []) as runs,
    case
        when margin is not null or (name = base_name and n > 0) then null
        when n = 0 then 'None of its seeds has a value there.'
        when base_n = 0 then 'The baseline has no value there.'
        when n = 1 then 'No interval: with one seed, the spread between seeds is unknown.'
        when base_n = 1 then 'No interval: the baseline has one seed, so its spread between seeds is unknown.'
        when total = 0 then 'No interval: the seeds have equal values, so they may be copies.'
        else 'No interval: the values are too large.'
    end as reason,
    nullif(concat_ws(' ', left_out, doubt), '') as doubt
from welch
union all by name
select error(message)::varchar as seed_group from mistakes where error(message) is null
order by seed_group;
