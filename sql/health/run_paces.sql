-- One row per run. Where logs have no times, the pace comes from watching the newest job's steps arrive:
-- `since_step` was its last step when first seen. `patience` is how long a pause the run's own pace explains.
create table run_paces (
    run varchar,
    job_key varchar,
    since_step bigint,
    since_at double,
    step bigint,
    stepped_at double,
    seconds_per_step double,
    patience double
);

-- One row per changed run: its pace, from the logs' times, else from steps seen arriving, else from a logged step time.
create or replace temp table changed_paces as
with logged as (
    select run, arg_max((trained_until - trained_from) / (last_step - first_step), position) as pace
    from changed_jobs
    where last_step > first_step and trained_until > trained_from and not retired
    group by run
),

watched as (
    select
        tip.run,
        tip.job_key,
        tip.step_interval,
        tip.last_step as step,
        if(old.step <= tip.last_step, old.since_step, tip.last_step) as since_step,
        if(old.step <= tip.last_step, old.since_at, tip.last_activity) as since_at,
        -- A step seen arriving is timed by the file system, whose clock has no time zone to get wrong.
        case
            when old.step = tip.last_step then old.stepped_at
            when old.step < tip.last_step then tip.last_activity
            else least(tip.trained_until, tip.last_activity)
        end as stepped_at
    from changed_jobs as tip
    left join run_paces as old on old.job_key = tip.job_key
    where tip.is_tip and tip.last_step is not null
    qualify row_number() over (partition by tip.run order by old.run = tip.run desc) = 1
),

paced as (
    select
        watched.*,
        pauses.longest_pause,
        coalesce(
            logged.pace,
            case when watched.step - watched.since_step >= 2 * step_interval
                then nullif(greatest(watched.stepped_at - watched.since_at, 0), 0)
                    / (watched.step - watched.since_step) end,
            pauses.step_time,
            earlier.seconds_per_step
        ) as seconds_per_step
    from watched
    left join examined_runs as pauses using (run)
    left join logged using (run)
    left join run_paces as earlier using (run)
)

select
    * exclude (step_interval, longest_pause),
    -- Never under ten minutes: a run's first checkpoint or evaluation has nothing to be compared with.
    case when seconds_per_step is not null then
        greatest(600, 4 * seconds_per_step * step_interval, 2 * longest_pause)
    end as patience
from paced;

delete from run_paces where run in (select run from changed_runs);

insert into run_paces by name from changed_paces;
