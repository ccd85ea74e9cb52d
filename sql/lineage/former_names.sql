-- One row per name that a run has lost, with the file of its newest job then.
create table former_names (name varchar, file varchar, attempt integer);

delete from former_names
where name in (select run from lineage_scope) or name in (select run from stitched_jobs);

insert into former_names
select distinct run, tip.file, tip.attempt
from lineage_scope
anti join stitched_jobs using (run)
where tip.file is not null;
