-- One row per reason that the kept rollouts stopped for.
select stop_reason, count(*) as kept
from selected
where stop_reason is not null
group by stop_reason
order by kept desc, stop_reason;
