-- One row per run. `revision` changes whenever the run does; `history`, only when it did more than append steps.
create table run_revisions (run varchar, revision varchar, history varchar);

delete from run_revisions where run in (select run from changed_runs);

insert into run_revisions by name
select run, revision, history from changed_runs where run in (select run from stitched_jobs);
