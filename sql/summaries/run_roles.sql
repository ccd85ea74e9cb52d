-- One row per run and role: the run's metric that best plays that role.
create table run_roles (run varchar, role varchar, metric varchar);

delete from run_roles where run in (select run from changed_runs);

insert into run_roles by name
with played as (
    select names.metric, role_patterns.role, role_patterns.preference
    from (select distinct metric from changed_metrics) as names
    join role_patterns on lower(names.metric) glob lower(role_patterns.pattern) or names.metric = role_patterns.pattern
)

select run, role, arg_min(metric, (preference, len(metric), metric)) as metric
from changed_metrics
join played using (metric)
-- Most trainers' `entropy_loss` is the entropy, but Stable-Baselines3's is its negative.
where not (role = 'entropy' and has_negatives and ends_with(metric, 'loss'))
group by run, role;
