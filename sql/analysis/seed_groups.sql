-- One row per seed group, metric and step: the mean and spread of the `n` seeds with a finite value there.
create or replace view seed_groups as
select runs.seed_group, curves.metric, curves.step, count(*) as n, avg(value) as mean, spread(value) as std
from curves
inner join runs using (run)
where runs.seed_group is not null and isfinite(value)
group by all;
