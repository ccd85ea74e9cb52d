select run, count(*) as points from ({points}) where run in ({runs}) group by run;
