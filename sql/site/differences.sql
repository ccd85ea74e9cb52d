select "key", run, value from param_differences order by all;
