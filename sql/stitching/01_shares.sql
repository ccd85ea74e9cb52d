-- One row per part and job: the steps of the part that are that job's. (Rule 1.)
-- A job is known by its anchor, the part that leads it. A file that outlives a job is shared out by step.
create or replace temp table shares as
with accepted as (
    select *
    from matches
    where
        guest in (select part_id from named_parts) and agrees_from_start
        and (
            agrees_to_end
            -- A job's last steps differ from the file's if the next job redid them.
            or exists (
                from matches as next
                where next.guest = matches.guest and next.agrees_from_start
                    and next.first_step > matches.first_step and next.agreeing_steps > 0
            )
        )
),

-- Arms with one seed agree on their first steps; the one that goes on agreeing wrote the file.
by_value as (
    select accepted.guest, accepted.host, accepted.first_step
    from accepted
    join named_parts as host on host.part_id = accepted.host
    where accepted.host not in (select guest from accepted)
    qualify row_number() over (
        partition by accepted.guest, accepted.first_step
        order by accepted.agreeing_steps desc, host.mtime desc, host.path desc
    ) = 1
),

trained_logs as (
    select *
    from named_parts
    where is_log and has_trained and declared is null and part_id not in (select guest from by_value)
),

-- With no metric in common, a file with an everyday name is still a job's if there is no other it could be.
by_place as (
    select
        guest.part_id as guest,
        arg_max(host.part_id, (host.started_at, try_cast(host.slurm_id as bigint), host.mtime, host.part_id))
            as host,
        no_floor() as first_step
    from named_parts as guest
    join trained_logs as host on host.root = guest.root
    where
        not guest.is_log and guest.is_generic
        and guest.part_id not in (select guest from matches union select host from by_value)
    group by guest.part_id, guest.counts_steps
    having
        count(*) = 1
        or (not guest.counts_steps and count(distinct coalesce(host.job_name, host.path)) = 1)
),

guests as (from by_value union all from by_place),

-- A log, its .err twin and an archive's copy of it: the file with the most records leads.
launches as (
    select
        *,
        dense_rank() over (order by root, job_name, slurm_id, launch) as launch_id,
        sum(records) over (partition by root, job_name, slurm_id, launch, file_id) as file_records,
        ordinal = max(ordinal) over (partition by file_id, generation) as is_last,
        count(*) over (partition by file_id, generation) as siblings,
        max(generation) over (partition by file_id) as newest_generation
    from named_parts
    where part_id not in (select guest from guests)
),

leads as (
    select *
    from launches
    qualify rank() over (
        partition by launch_id
        order by declared is null and file_records > 0 desc, file_records desc, path like '%.err', path
    ) = 1
),

twins as (
    select twin.part_id, leads.part_id as job_id
    from launches as twin
    join leads using (launch_id)
    qualify row_number() over (
        partition by twin.part_id
        order by
            twin.part_id = leads.part_id desc,
            -- Twins are rewritten together, but an .err may stay empty for the first attempts.
            twin.generation = leads.generation and twin.newest_generation = leads.newest_generation desc,
            if(
                leads.seen_at <= twin.seen_at + if(twin.ending = 'requeued', 0, 1),
                leads.generation,
                -1 - leads.generation
            ) desc,
            -- In twins that are appended to, a requeue ends an attempt that has a successor.
            twin.ordinal = leads.ordinal and (
                twin.siblings = leads.siblings
                or coalesce(twin.ending in ('requeued', 'preempted', 'node_failure') and leads.ending is null, false)
            ) desc,
            leads.is_last desc,
            leads.part_id desc
    ) = 1
)

select part_id, job_id, no_floor() as from_step, no_ceiling() as to_step, false as is_guest
from twins
union all
select
    guests.guest,
    twins.job_id,
    if(row_number() over history = 1, no_floor(), guests.first_step),
    coalesce(lead(guests.first_step) over history - 1, no_ceiling()),
    true
from guests
join twins on twins.part_id = guests.host
window history as (partition by guests.guest order by guests.first_step);
