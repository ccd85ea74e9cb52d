-- One row per run: how far it had come when its values were last looked at, and the rhythm of its steps then.
-- For a long run it keeps what the next look needs of the points that will no longer be at hand.
create table examined_runs (
    run varchar,
    last_step bigint,
    last_activity double,
    longest_pause double,
    step_time double,
    levels struct(source varchar, size integer, best double, worst double, initial double)[],
    evaluations struct(step bigint, value double, reward double, variance double)[]
);

delete from examined_runs where run in (select run from runs_to_examine);

insert into examined_runs by name
with long_runs as (select run, last_step, step_interval from runs_to_examine where last_step > 1500 * step_interval),

rhythms as (
    select run, max(pause) as longest_pause, median(value) filter (role = 'step_time' and value > 0) as step_time
    from watched_points
    where role in ('clock', 'step_time') and i is not null
    group by run
),

-- As they stood at a step that the next look still reads, and does not judge again.
levels as (
    select run, list(level) as levels
    from (
        select run, arg_max(struct_pack(source, size, best, worst, initial), step) as level
        from level_blocks
        join long_runs using (run)
        where step < last_step - 1000 * step_interval
        group by run, source, size
    )
    group by run
),

evaluated as (
    select run, arg_max(struct_pack(step, value, reward, variance), step, 200) as evaluations
    from evaluations
    semi join long_runs using (run)
    group by run
)

select
    run, last_step, last_activity, step_time, levels, evaluations,
    greatest(longest_pause, remembered.longest_pause) as longest_pause
from runs_to_examine
left join rhythms using (run)
left join levels using (run)
left join evaluated using (run)
where last_step is not null;
