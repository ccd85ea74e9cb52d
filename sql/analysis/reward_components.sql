-- One row per run and part of its reward. A part that is logged under two keys counts once.
create or replace view reward_components as
with metrics as (
    select
        run,
        metric,
        max(counter) = 'reward call' and bool_or(metric = 'r0') over (partition by run) as is_call_field,
        bool_or(value != 0) as has_signal
    from curves
    group by run, metric
),

named as (
    select run, metric, component_name(metric, is_call_field) as name, has_signal from metrics
)

select *
from named
where name is not null
qualify metric = max(metric) over (partition by run, name);
