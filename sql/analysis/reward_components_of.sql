-- One row per run and part of its reward. A part that is logged under two keys counts once.
-- Parts that share a name but not their values all count, and each is then called by its key.
create or replace macro reward_components_of(series) as table
with metrics as (
    select
        run,
        metric,
        max(counter) = 'reward call' and bool_or(metric = 'r0') over (partition by run) as is_call_field,
        bool_or(value != 0) as has_signal,
        -- A console rounds what a file beside it keeps whole, so keys that differ only so are one in any case.
        regexp_replace(metric, '^train/|/mean$', '', 'g') as stem,
        bit_xor(hash(step, value)) as digest
    from query_table(series)
    group by run, metric
),

named as (
    select *, component_name(metric, is_call_field) as name
    from metrics
    where name is not null
    qualify metric = max(metric) over (partition by run, stem)
),

unlike as (from named qualify metric = max(metric) over (partition by run, name, digest))

select run, metric, case when count(*) over (partition by run, name) > 1 then stem else name end as name, has_signal
from unlike;
