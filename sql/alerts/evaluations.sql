-- One row per examined run and evaluation: its score, and the mean reward since the one before, with its variance.
select true as is_needed from run_roles where role = 'eval_score'
union all
select true from runs_to_examine where len(remembered.evaluations) > 0
limit 1;

create or replace temp table evaluations as
with scores as (select run, step, value from watched_points where role = 'eval_score' and i is not null),

at_hand as (
    select scores.*, avg(points.value) as reward, var_samp(points.value) / count(*) as variance
    from (from watched_points where role = 'reward' and i is not null) as points
    asof join scores on scores.run = points.run and points.step <= scores.step
    group by all
)

select at_hand.* from at_hand join runs_to_examine using (run) where step >= settled_before
union all by name
select * exclude (settled_before)
from (select run, settled_before, unnest(remembered.evaluations, recursive := true) from runs_to_examine)
where step < settled_before;
