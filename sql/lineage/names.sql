-- One row per job: its name, and that of the run that it begins, if it does.
create or replace temp table names as
select
    job_id,
    any_value(coalesce(new_name, name)) filter (purpose = 'job') as job,
    any_value(coalesce(new_name, name)) filter (purpose = 'run') as run
from wanted_names
left join name_suffixes using (job_id, purpose)
group by job_id;
