-- One row per run: its newest job that dumped its configuration.
create table run_dumps (run varchar, job varchar);

delete from run_dumps where run in (select run from reshaped_runs);

select true as is_needed from changed_dumps limit 1;

insert into run_dumps
select run, arg_max(job, (not retired, position)) from changed_dumps group by run;
