-- One row per job of a reshaped run, with the ending that it has or will have once it is no longer open.
create or replace temp table settled_jobs as
select
    jobs.*,
    outcomes.* exclude (run, job, ending, evidence, slurm_name, is_since_tip),
    coalesce(outcomes.slurm_name, jobs.job_name) as slurm_name,
    coalesce(outcomes.ending, jobs.logged_ending) as ending,
    coalesce(outcomes.evidence, jobs.logged_evidence) as evidence,
    is_crash(coalesce(outcomes.ending, jobs.logged_ending), outcomes.slurm_state) as is_crash,
    jobs.position >= max(jobs.position) filter (jobs.is_tip) over (partition by jobs.run) as is_since_tip
from changed_jobs as jobs
left join job_endings as outcomes on outcomes.job = jobs.job and outcomes.run = jobs.run
where jobs.run in (select run from reshaped_runs);
