-- One row per series, with its points as lists. Nothing is sorted: that would copy the lists.
select
    run,
    metric,
    kind,
    job,
    coalesce(max(counter), '') as counter,
    list(step::double) as steps,
    list(coalesce(epoch("time"), 'nan')) as times,
    list(coalesce(value, 'nan')) as "values"
from (from ({points}) where run in ({runs}) and step >= {start} and step < {end} limit {limit})
group by run, metric, kind, job;
