select run, outcome, count(*) as tasks, sum(rollouts)::bigint as rollouts, round(sum(rollouts * solve_rate)) as solved
from tasks
where run in ({runs})
group by run, outcome;
