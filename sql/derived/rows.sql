-- The finite values of one derived metric. A run that logs a metric of that name keeps its own.
select d.run, d.metric, d.step, d.value, d.job, d."time", d.counter
from (
    select s.*, {name} as metric, {value} as value
    from (
        select i.*{sums}
        from (
            select l.run, l.counter, l.step, max(l.job) as job, min(l."time") as "time", {inputs}
            from query_table(logged) as l
            where l.metric in ({metrics})
            group by l.run, l.counter, l.step
        ) as i
        window steps as (partition by i.run, i.counter order by i.step)
    ) as s
) as d
where isfinite(d.value) and d.run not in (select m.run from series_summaries as m where m.metric = {name})
