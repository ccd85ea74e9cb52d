-- One row per run. `revision` changes whenever the run does. While `history` stays the same, `settled_before` only
-- grows, and no point before that step changes: whatever was worked out from those points still holds.
-- `layout` changes whenever its spans do.
create table run_revisions (run varchar, revision varchar, history varchar, settled_before bigint, layout ubigint);

delete from run_revisions where run in (select run from changed_runs);

insert into run_revisions by name
select run, revision, history, settled_before, layout
from changed_runs
where run in (select run from stitched_jobs);
