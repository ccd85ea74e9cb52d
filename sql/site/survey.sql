-- One row per series of a long run: its length, and the steps of one point in `one_in`.
select metric, kind, job, count(*), list(step) filter (hash(step, metric) % {one_in} = 0)
from ({points})
where run = {run} and step >= {start}
group by all;
