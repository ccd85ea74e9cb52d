select run, metric, 'current' as kind, '' as job, counter, step, "time", value from curves
