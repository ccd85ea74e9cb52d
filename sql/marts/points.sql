-- One row per value ever read, whether or not it is on a curve.
create or replace view points as
select
    job_lots.job,
    job_lots.file,
    points.step,
    points.metric,
    points.value,
    as_timestamp(points.time) as "time",
    points.line,
    job_lots.counter,
    points.step_source,
    job_lots.is_provisional as provisional,
    coalesce(points.is_time_estimated, false) as is_time_estimated
from stored_points as points
join job_lots on job_lots.lot = points.lot and job_lots.track = points.track
    and points.step between job_lots.from_step and job_lots.to_step;
