-- One row per record of a trainer state or a log, with the keys that identify a record.
select step, list(metric), list(value)
from stored_points
where lot in (select lot from lots where part_id = $1) and list_contains($2, metric)
group by line, step
order by line;
