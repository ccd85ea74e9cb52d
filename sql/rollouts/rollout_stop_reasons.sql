-- One row per run and reason that its rollouts stopped for.
create or replace view rollout_stop_reasons as
select run, stop_reason, count(*) as rollouts
from rollouts
where not retired and stop_reason is not null
group by run, stop_reason;
