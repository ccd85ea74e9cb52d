-- One row per arm: the mean and spread of its last `width` finite points up to one step.
-- `wanted` is a role or a metric. The step is by default the last one that all arms logged, or, if they
-- share none, the last that all have reached. An arm that has not reached the step gets nulls.
create or replace macro compare_at(wanted, at_step := null, width := 10, baseline := null, arms := null) as table
with candidates as (
    select curves.run, curves.metric, curves.step, curves.value
    from curves
    left join (select * from run_roles where role = wanted) as played using (run)
    where
        curves.metric = coalesce(played.metric, wanted)
        and isfinite(curves.value)
        and (arms is null or list_contains(arms::varchar[], curves.run))
),

reached as (
    select run, metric, max(step) as last_step from candidates group by all
),

shared as (
    select step from candidates group by step having count(*) = (select count(*) from reached)
),

target as (
    select coalesce(at_step, (select max(step) from shared), (select min(last_step) from reached)) as step
),

windows as (
    select candidates.*
    from candidates
    inner join reached using (run)
    cross join target
    where candidates.step <= target.step and reached.last_step >= target.step
    qualify row_number() over (partition by candidates.run order by candidates.step desc) <= width
),

measured as (
    select
        run,
        count(*) as points,
        min(step) as from_step,
        max(step) as to_step,
        avg(value) as mean,
        spread(value) as std
    from windows
    group by run
)

select
    reached.run,
    reached.metric,
    target.step,
    coalesce(measured.points, 0) as points,
    measured.from_step,
    measured.to_step,
    measured.mean,
    measured.std,
    measured.mean - (select mean from measured where run = baseline) as difference
from reached
cross join target
left join measured using (run)
order by reached.run;
