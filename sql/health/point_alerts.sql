-- One row per alert that comes from values: the latest 20 of each run and kind.
create table point_alerts (
    run varchar, kind varchar, step bigint, message varchar, key varchar, happened_at double
);

delete from point_alerts where run in (select run from changed_runs);

insert into point_alerts by name
select
    run, kind, step, message,
    concat_ws(':', kind, job_key, step) as key,
    coalesce(time, last_activity) as happened_at
from (from collapses union all by name from grad_spikes union all by name from non_finite_values)
-- What a fork inherits is told once, in the run where it happened.
join changed_jobs using (run, job)
qualify row_number() over (partition by run, kind order by step desc) <= 20;
