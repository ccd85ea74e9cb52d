-- One row per value behind a curve: where several episodes share a step, each of them and not their mean.
create or replace view sampled_values as
with samples as (
    select run, job, counter, step, metric, value
    from spanned_points
    where status = 'current' and is_averaged
    qualify preference = min(preference) over (partition by run, job, counter, step, metric)
),

-- `curves` adds the counter to the name of a key that is logged against two.
named as (
    select * replace (unnest([metric, metric || ' (' || coalesce(nullif(counter, ''), 'step') || ')']) as metric)
    from samples
)

select run, metric, step, coalesce(named.value, curves.value) as value
from curves
left join named using (run, job, counter, step, metric);
