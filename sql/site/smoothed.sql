-- The points of some curves that are smoothed alike, as the chart `curves` takes them. The three lists go together.
select run, series, coalesce(series in ({groups}), false) as is_group, step, value, {smooth} as smooth, stretch
from (from {smoothed} where run in ({runs}) and metric in ({metrics}))
join (select unnest([{runs}]) as run, unnest([{metrics}]) as metric, unnest([{series}]) as series) using (run, metric)
