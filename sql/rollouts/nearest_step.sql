-- The rollouts of run $1 at the step nearest to $2: the best, the worst, the second best, and so on.
with indexed as (
    from rollouts
    where run = $1 and not retired
),

at_step as (
    from indexed
    where step is not distinct from (select step from indexed order by abs(step - $2::bigint), step desc limit 1)
)

select *, count(*) over () as total, count(*) filter (solved) over () as solves
from at_step
order by
    least(
        row_number() over (order by reward desc, file, line),
        row_number() over (order by reward, file desc, line desc)
    ),
    reward desc
limit $3;
