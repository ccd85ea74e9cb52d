-- One row per run: a hash of its jobs and of the steps that it is made of, now and before the last rebuild.
create table run_digests (run varchar, digest hugeint, earlier_digest hugeint);

delete from run_digests where digest is null and exists (from lineage_scope);

merge into run_digests
using (
    select run, sum(row) as digest
    from (
        select run, hash(stitched_jobs) as row from stitched_jobs
        union all select run, hash(spans) from spans
        union all select run, hash(rollout_lots) from rollout_lots
    )
    group by run
) as rebuilt using (run)
when matched then update set earlier_digest = run_digests.digest, digest = rebuilt.digest
when not matched by source then update set earlier_digest = run_digests.digest, digest = null
when not matched then insert by name;
