-- One row per arm and finite point of a role or metric, at its place `x` on an axis. A wrong name is an error.
-- An arm that was asked for by name, and has no such point, has one row of nulls.
create or replace macro arm_points(wanted, arms, baseline, axis) as table
with named as (
    select distinct run
    from unnest(list_append(arms::varchar[], baseline::varchar)) as names (run)
    where run is not null
),

chosen as (
    select run from named
    union
    select run from runs where arms is null and kind = 'training' and not hidden
),

series as (
    select run, coalesce(played.metric, wanted) as metric
    from chosen
    left join (from run_roles where role = wanted) as played using (run)
),

logged as materialized (
    select run, metric, step, value, counter from curves semi join series using (run, metric)
),

mistakes as (
    select 'The axis must be ''step'', ''tokens'', ''hours'' or ''gpu_hours''.' as message
    where axis not in ('step', 'tokens', 'hours', 'gpu_hours')
    union all
    select no_such('run', run, (select list(distinct run) from stitched_jobs))
    from named
    anti join stitched_jobs using (run)
    union all
    select case
        when list_contains(names, wanted) then 'None of these runs has logged ''' || wanted || '''.'
        else no_such('metric or role', wanted, names)
    end
    from (
        select list(name) as names
        from (select metric as name from curves where not exists (from logged) union select role from run_roles)
    )
    where not exists (from logged)
),

placed as (
    select run, metric, step, value, counter, step::double as x from logged where axis = 'step'
    union all
    select
        run, metric, step, value, counter,
        case axis when 'tokens' then tokens when 'hours' then hours else gpu_hours end
    from logged
    left join step_costs using (run, step)
    where axis != 'step'
)

select run, series.metric, step, value, counter, x
from series
left join (from placed where isfinite(value)) using (run)
where step is not null or run in (from named)
union all by name
select error(message)::varchar as run from mistakes where error(message) is null;
