-- One row per run and `[runs.NAME]` entry that applies to it. The highest `priority` has the last word.
create or replace view run_entries as
select
    runs.run,
    entries.run as entry,
    entries.* exclude (run),
    (runs.run = entries.run, entries.position) as priority
from (select distinct run from stitched_jobs) as runs
join run_settings as entries on runs.run = entries.run or runs.run glob entries.run;
