select run, role, metric from run_roles where run in ({runs}) order by all;
