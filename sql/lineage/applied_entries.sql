-- One row per run and `[runs.NAME]` entry that applies to it. A name that no run has may be a run's former name, or
-- the name of a folder or file that is now part of one.
create table applied_entries (run varchar, entry varchar);

delete from applied_entries where exists (from lineage_scope);

select true as is_needed from run_settings limit 1;

insert into applied_entries
with runs as (
    select distinct run from stitched_jobs
),

direct as (
    select runs.run, entries.run as entry
    from runs
    join run_settings as entries on runs.run = entries.run or runs.run glob entries.run
),

aliases as (
    select name as entry, run, 1 as preference from former_names join stitched_jobs using (file, attempt)
    union all
    select entries.run, jobs.run, 2
    from (from run_settings where run not in (select entry from direct)) as entries
    join stitched_jobs as jobs
        on ends_with(jobs.root, '/' || entries.run) or ends_with(jobs.root || '/' || jobs.job_name, '/' || entries.run)
),

indirect as (
    select min(run) as run, entry
    from (from aliases qualify preference = min(preference) over (partition by entry))
    where entry not in (select entry from direct)
    group by entry
    having count(distinct run) = 1
)

from direct union all from indirect;
