-- One row per run: a token that changes whenever the run does, be it through its logs, Slurm or the clock.
create or replace view run_versions as
with passing as (
    select run, hash(job) as digest from job_outcomes where open_until > epoch_now()
    union all
    select run, hash(steps, through_step) from checkpoint_sightings join job_lots using (lot) join stitched_jobs using (job)
    union all
    select run, hash(state, digest) from run_states
),

alerting as (select run, sum(hash("key", message, resolution, is_folded)) as digest from alerts group by run)

select run, concat_ws('-', revision, hex(hash(passing.digest)), hex(hash(alerting.digest))) as version
from run_revisions
left join (select run, sum(digest) as digest from passing group by run) as passing using (run)
left join alerting using (run);
