create or replace temp table earlier_rows as
select run, hash(stitched_jobs) as row from stitched_jobs
union all select run, hash(spans) from spans
union all select run, hash(rollout_lots) from rollout_lots;
