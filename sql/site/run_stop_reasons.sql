select run, stop_reason, rollouts
from rollout_stop_reasons
where run in ({runs})
order by rollouts desc, stop_reason;
