-- One row per job and setting in its configuration dump.
create or replace view params as
select
    job, run, params.key, min(params.value) as value, bool_or(params.is_hyperparameter) as is_hyperparameter
from stored_params as params
join (select distinct job, lot from job_lots) using (lot)
join stitched_jobs using (job)
group by job, run, params.key;
