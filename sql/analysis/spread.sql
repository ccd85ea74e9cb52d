-- The sample standard deviation. DuckDB's own raises an error when a diverged run's squares overflow.
create or replace macro spread(x) as
case when max(abs(x)) < 1e150 then stddev_samp(case when abs(x) < 1e150 then x end) end;
