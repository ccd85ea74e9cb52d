-- One report, before it is taken in.
create or replace temp table slurm_reported as
select *, null::varchar as dependency from slurm_jobs limit 0;
