select * replace (job::varchar as job) from seams where run in ({runs}) order by run, step, job;
