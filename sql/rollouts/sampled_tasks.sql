select task, outcome, rollouts, solve_rate, first_solved_step, last_solved_step
from tasks
where run = $run and task in (select unnest($tasks))
order by task;
