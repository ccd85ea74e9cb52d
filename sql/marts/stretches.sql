-- One row per row of `curves`, with the unbroken `stretch` of its series that it is in, counted from 0.
create or replace view stretches as
with jumps as (
    select
        run, metric, step, value, job,
        step - lag(step) over series as jump,
        lag(step) over series - lag(step, 2) over series as jump_before,
        lead(step) over series - step as jump_after
    from curves
    window series as (partition by run, metric order by step)
),

-- Two equal jumps in a row are a longer logging interval, not two gaps.
breaks as (
    select
        *,
        jump > quantile_disc(jump, 0.5) over (partition by run, metric) * (select gap_intervals from settings)
        and jump is distinct from jump_before and jump is distinct from jump_after as is_break
    from jumps
)

select
    run, metric, step, value, job,
    count(*) filter (is_break) over (partition by run, metric order by step rows unbounded preceding) as stretch
from breaks;
