-- One row per run: how far it had come when its values were last looked at, and the rhythm of its steps then.
create table examined_runs (
    run varchar, last_step bigint, last_activity double, longest_pause double, step_time double
);

delete from examined_runs where run in (select run from runs_to_examine);

insert into examined_runs by name
select run, last_step, last_activity, longest_pause, step_time
from runs_to_examine
left join (
    select run, max(pause) as longest_pause, median(value) filter (role = 'step_time' and value > 0) as step_time
    from watched_points
    where role in ('clock', 'step_time') and i is not null
    group by run
) using (run)
where last_step is not null;
