-- One row per run and `[runs.NAME]` entry that applies to it, with its settings. The highest `priority` wins.
create or replace view run_entries as
select
    applied.run,
    applied.entry,
    entries.* exclude (run),
    (applied.run = applied.entry, entries.position) as priority
from applied_entries as applied
join run_settings as entries on entries.run = applied.entry;
