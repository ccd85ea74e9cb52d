-- One row per row of `curves`, with TensorBoard's debiased average of its stretch so far.
--
-- The recurrence is a running sum of y * w^-i, which overflows. So the sum restarts in blocks, each so long that
-- w^length is about 1e-150: the block before is carried in, and older ones weigh nothing in a double.
create or replace macro ema(weight) as table
with indexed as (
    select
        *,
        isfinite(value) as is_finite,
        case
            when weight >= 0 and weight < 1 then greatest(weight::double, 1e-150)
            else error('The weight of ema() must be at least 0 and less than 1.')
        end as w,
        row_number() over (partition by run, metric, stretch, isfinite(value) order by step) - 1 as i
    from stretches
),

blocked as (
    select *, i // block_length as block, i % block_length as j
    from (select *, ceil(345 / -ln(w))::bigint as block_length from indexed)
),

summed as (
    select
        *,
        sum((1 - w) * value * pow(w, block_length - 1 - j)) over (
            partition by run, metric, stretch, is_finite, block order by step rows unbounded preceding
        ) as scaled_sum
    from blocked
),

carried as (
    select
        *,
        lag(scaled_sum, j + 1, 0) over (partition by run, metric, stretch, is_finite order by step) as carry
    from summed
)

select
    run, metric, step, value, job, stretch,
    case
        when not is_finite then null
        when i = 0 or w = 1e-150 then value
        else (scaled_sum / pow(w, block_length - 1 - j) + pow(w, j + 1) * carry) / (1 - pow(w, i + 1))
    end as ema
from carried;
