-- One row per run, step and kind of rollout. A group that all passes or all fails gives GRPO no gradient.
create or replace view rollout_steps as
with groups as (
    select run, step, is_eval, count(*) as size, count(*) filter (solved) as solved
    from rollouts
    where not retired
    group by run, step, is_eval, coalesce("group", task)
)

select
    run,
    step,
    is_eval,
    sum(size)::bigint as rollouts,
    sum(solved) / sum(size) as solve_rate,
    avg((solved = size)::int) filter (size > 1) as all_pass_share,
    avg((solved = 0)::int) filter (size > 1) as all_fail_share
from groups
group by run, step, is_eval;
