-- One row per run, metric and step of the run's current series, as it was logged.
create or replace view logged_curves as
with uncontested as (
    select run, metric, step, value, job, "time", counter
    from spanned_points
    where status = 'current' and not is_contested
),

-- Within a file: the mean where rows are samples, else the first. Equal samples keep their exact value.
per_file as (
    select
        run, metric, step, job, counter, preference,
        case
            when is_averaged and min(value) <> max(value) then avg(value)
            else arg_min(value, line)
        end as value,
        min("time") as "time"
    from spanned_points
    where status = 'current' and is_contested
    group by run, metric, step, job, counter, preference, is_averaged
),

-- Between files, the more exact.
contested as (
    select
        run, metric, step, arg_min(value, preference) as value, arg_min(job, preference) as job, min("time") as "time",
        arg_min(counter, preference) as counter
    from per_file
    group by run, metric, step
)

select run, metric, step, value, job, as_timestamp("time") as "time", counter
from (from uncontested union all from contested);
