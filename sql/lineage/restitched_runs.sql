-- One row per run whose jobs or curves the lineage has changed, or that is gone.
create or replace temp table restitched_runs as
select run from run_digests where digest is distinct from earlier_digest and exists (from lineage_scope)
union
select run from lineage_scope anti join run_digests using (run) where run is not null;
