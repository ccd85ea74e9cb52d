-- One row per two nearby parts whose values could be compared: whether they agree where the steps that both
-- hold start, and where they end. Only the first and last steps of each are looked at.
create table value_matches (
    part_id integer,
    host_id integer,
    from_step bigint,
    agreeing_steps bigint,
    agrees_from_start boolean,
    agrees_to_end boolean,
    seconds_apart double
);

delete from value_matches where part_id in (select part_id from outdated_parts) or host_id in (from outdated_parts);

select true as is_needed from nearby_parts limit 1;

insert into value_matches by name
with probes as materialized (
    select distinct * from (
        select
            part.part_id,
            host.part_id as host_id,
            part.counter,
            if(part.first_steps[1] > host.first_steps[1], part.first_steps, host.first_steps) as first_steps,
            unnest(first_steps || if(part.last_steps[-1] < host.last_steps[-1], part.last_steps, host.last_steps))
                as step
        from nearby_parts
        where
            (part.part_id in (from outdated_parts) or host.part_id in (from outdated_parts))
            and part.counter = host.counter and part.declared is null and host.declared is null
            and counts_finer(part, host) is not true
            and part.first_steps[1] <= host.last_steps[-1] and host.first_steps[1] <= part.last_steps[-1]
    )
),

wanted as (
    select distinct part_id, lot, track, step
    from (select unnest([part_id, host_id]) as part_id, counter, step from probes)
    join lots using (part_id)
    join tracks using (part_id, counter)
),

probed as materialized (
    select
        part_id, step, regexp_replace(lower(metric), '^train[/_]', '') as name,
        arg_min(value, line) as value, min("time") filter (is_time_estimated is not true) as "time"
    from stored_points
    join wanted using (lot, track, step)
    group by part_id, step, metric
    having tells_runs_apart(metric)
),

-- Materialized, or else the planner pairs all parts by step first.
own_values as materialized (
    select probed.*, host_id from probes join probed using (part_id, step)
),

-- Under other names, only values with several digits can agree, and none can disagree.
steps as (
    select
        own.part_id, host_id, own.step,
        coalesce(bool_and(agrees(own.value, other.value)) filter (own.name = other.name), true) as agree,
        bool_or(own.name = other.name) as is_by_name,
        min(abs(own.time - other.time)) as seconds_apart
    from own_values as own
    join probed as other on other.part_id = own.host_id and other.step = own.step
    where own.name = other.name or (
        agrees(own.value, other.value) and own.value <> round(own.value, 2) and other.value <> round(other.value, 2)
    )
    group by all
    having bool_or(own.value <> 0 or other.value <> 0)
)

select
    part_id,
    host_id,
    min(step) as from_step,
    count(*) filter (agree) as agreeing_steps,
    arg_min(agree, step) and avg(agree::int) filter (step <= last_agreeing) >= 0.8 as agrees_from_start,
    bool_and(agree) or (arg_max(agree, step) and agreeing_steps >= 3) as agrees_to_end,
    min(seconds_apart) as seconds_apart
from (select *, max(step) filter (agree) over (partition by part_id, host_id) as last_agreeing from steps)
group by part_id, host_id
having bool_or(is_by_name) or count(*) >= 3;
