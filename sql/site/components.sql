-- The metrics that may be parts of a reward, from their names alone.
select metric from unnest([{metrics}]::varchar[]) as names (metric)
where component_name(metric, metric in ({call_fields})) is not null;
