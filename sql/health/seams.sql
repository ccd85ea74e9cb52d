-- One row per job that resumed and trained. `verdict` is `consistent`, `mismatch` or `unchecked`.
create or replace view seams as
select run, job, parent, step, steps_redone, hours_lost, verdict, detail from audited_seams;
