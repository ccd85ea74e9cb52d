-- One row per job of a changed run. A retired job `is_far_ahead` of the current series at twice its steps.
create or replace temp table changed_jobs as
select
    *,
    max(last_step) filter (is_tip) over (partition by run) as current_step,
    retired and last_step >= greatest(2 * current_step, current_step + 10 * step_interval) as is_far_ahead
from filed_jobs
where run in (select run from changed_runs);
