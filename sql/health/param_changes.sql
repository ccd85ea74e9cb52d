-- One row per job and setting that differs from its parent's, or else from that of the job before it.
create or replace view param_changes as
select run, job, "key", "before", "after" from changed_params;
