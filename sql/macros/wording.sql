create or replace macro as_duration(seconds) as
case
    when seconds < 100 then printf('%.2g s', least(seconds, 99)::double)
    when seconds < 6000 then printf('%.0f min', seconds / 60)
    else printf('%.1f h', seconds / 3600)
end;

create or replace macro as_rounded(value) as printf('%.3g', value::double);

create or replace macro job_title(slurm_id, file, attempt) as
'Job ' || coalesce(slurm_id, base_name(file)) || case when attempt > 1 then ' #' || attempt else '' end;

-- The counter and the step source of a log that gives no steps.
create or replace macro record_counter() as 'record number';
