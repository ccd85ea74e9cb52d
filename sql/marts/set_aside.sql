-- One row per job, metric and step that its run's current series leaves out.
create or replace view set_aside as
select
    run,
    metric,
    step,
    case when bool_or(is_averaged) then avg(value) else arg_min(value, (preference, line)) end as value,
    job,
    as_timestamp(min("time")) as "time",
    counter,
    status as reason
from spanned_points
where status <> 'current'
group by run, metric, step, job, counter, status;
