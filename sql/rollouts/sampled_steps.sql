-- One row for each of these steps, counting all its rollouts and not only the sample.
select step, count(*) as rollouts, count(*) filter (solved) as solved, avg(reward) as reward
from rollouts
where run = $run and not retired and (step is null or step in (select unnest($steps::bigint[])))
group by step
order by step nulls first;
