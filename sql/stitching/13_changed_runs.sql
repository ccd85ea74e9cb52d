-- One row per run whose jobs or curves the lineage steps have changed.
create or replace temp table restitched_runs as
with now as (
    select run, hash(stitched_jobs) as row from stitched_jobs
    union all select run, hash(spans) from spans
    union all select run, hash(rollout_lots) from rollout_lots
)
select distinct run from ((from now except from earlier_rows) union all (from earlier_rows except from now));
