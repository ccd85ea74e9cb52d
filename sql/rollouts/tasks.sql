-- One row per run and task. Its outcome compares the first and the last step that tried it.
create or replace view tasks as
with tries as (
    select run, task, step, count(*) as size, count(*) filter (solved) as solves, bool_and(is_eval) as only_eval
    from rollouts
    where not retired
    group by run, task, step
),

histories as (
    select
        run,
        task,
        sum(size)::bigint as rollouts,
        sum(solves) / sum(size) as solve_rate,
        min(step) filter (solves > 0) as first_solved_step,
        max(step) filter (solves > 0) as last_solved_step,
        min(step) as first_step,
        max(step) as last_step,
        arg_min(solves / size, step) as first_solve_rate,
        arg_max(solves / size, step) as last_solve_rate,
        bool_and(only_eval) as is_eval
    from tries
    group by run, task
)

select
    *,
    case
        when solve_rate = 0 then 'never solved'
        when solve_rate = 1 then 'always solved'
        when last_solved_step < last_step or first_solve_rate - last_solve_rate >= 0.5 then 'forgotten'
        when first_solved_step > first_step or last_solve_rate - first_solve_rate >= 0.5 then 'learned'
        else 'sometimes solved'
    end as outcome
from histories;
