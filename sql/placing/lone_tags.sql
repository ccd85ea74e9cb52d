-- Of the given parts, those that log one metric only.
select part_id, min(metric)
from stored_points
join lots using (lot)
where part_id in (select unnest($parts))
group by part_id
having min(metric) = max(metric);
