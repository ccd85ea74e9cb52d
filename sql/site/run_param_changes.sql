select run, job::varchar as job, key, before, after from param_changes where run in ({runs}) order by all;
