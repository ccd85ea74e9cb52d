select run, metric, reason as kind, job::varchar as job, counter, step, "time", value from set_aside
