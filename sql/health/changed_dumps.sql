-- One row per job of a reshaped run and setting in its configuration dump.
select true as is_needed from stored_params limit 1;

create or replace temp table changed_dumps as
select jobs.run, jobs.job, jobs.parent, jobs.position, jobs.retired, params.*
from stored_params as params
join (select distinct job, lot from job_lots semi join changed_jobs using (job)) using (lot)
join changed_jobs as jobs using (job)
where jobs.run in (select run from reshaped_runs);
