-- One row per part that does not lead a job, and job that it belongs to: the steps of the part that are that job's.
select true as is_needed from file_clues limit 1;

create or replace temp table hosted_parts as
with recursive totals as (
    select
        part_id, host_id, sum(strength) as strength, min(from_step) as from_step, arg_max(series, strength) as series,
        -- A rerun of the same steps may have the same values, but one process writes an event or W&B file.
        max(strength) >= 100 or any_value(is_log or is_of_one_process) as has_one_host
    from file_clues
    join scoped_parts using (part_id)
    group by part_id, host_id
    having sum(strength) >= enough()
),

-- A file that outlives a job has a host for each step at which one takes over.
chosen as (
    select *
    from (
        select *, bool_or(has_one_host) over (partition by part_id) as is_whole
        from totals
        join (select part_id as host_id, seniority from scoped_parts) using (host_id)
    )
    qualify
        row_number() over (partition by part_id order by strength desc, seniority) = 1
        or (
            not is_whole and from_step is not null
            and row_number() over (partition by part_id, from_step order by strength desc, seniority) = 1
        )
),

hosted as materialized (
    select
        part_id, host_id, series,
        if(row_number() over history = 1, no_floor(), from_step) as from_step,
        coalesce(lead(from_step) over history - 1, no_ceiling()) as to_step
    from (from chosen qualify from_step is not null or count(from_step) over (partition by part_id) = 0) as chosen
    window history as (partition by part_id order by chosen.from_step)
),

members (part_id, job_id, host_id, from_step, to_step, series) as (
    select part_id, part_id, null::integer, no_floor(), no_ceiling(), null::varchar
    from scoped_parts
    anti join hosted using (part_id)
    union all
    select
        hosted.part_id, members.job_id, hosted.host_id,
        greatest(hosted.from_step, members.from_step), least(hosted.to_step, members.to_step),
        coalesce(hosted.series, members.series)
    from members
    join hosted on hosted.host_id = members.part_id
    where hosted.from_step <= members.to_step and members.from_step <= hosted.to_step
)

select
    part_id, job_id, min(host_id) as host_id, min(from_step) as from_step, max(to_step) as to_step,
    coalesce('/' || any_value(chart_line), min(series)) as series, not any_value(is_log) as is_side_file
from members
join scoped_parts using (part_id)
where part_id <> job_id
group by part_id, job_id;
