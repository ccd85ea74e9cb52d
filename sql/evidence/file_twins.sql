-- A log, its .err twin and the logs of the other ranks, or the lines of a chart.
-- Each attempt goes with the same attempt in the leading file.
select true as is_needed from scoped_parts group by twin_key having min(file_id) < max(file_id) limit 1;

insert into file_clues (part_id, host_id, strength, reason)
with ranked as (
    select
        part_id, file_id, twin_key, rank, seniority, generation, ordinal, seen_at, ending, first_time, chart_line,
        -- `rank_8` and `rank_16` are arms of a sweep.
        min(rank) over twins = 0 or max(rank) over twins - min(rank) over twins < count(distinct rank) over twins
            as are_ranks,
        ordinal = max(ordinal) over (partition by file_id, generation) as is_last,
        count(*) over (partition by file_id, generation) as attempts,
        max(generation) over (partition by file_id) as newest_generation
    from scoped_parts
    where declared is null
    window twins as (partition by twin_key)
),

twins as (
    select *, arg_min(file_id, seniority) over (partition by twin_key, if(are_ranks, null, rank)) as leading_file
    from ranked
)

select
    twin.part_id,
    leader.part_id,
    100,
    case
        when coalesce(twin.chart_line, leader.chart_line) is not null then 'one writer opened both'
        when twin.rank is distinct from leader.rank then 'it is of another process'
        else 'it has the same name'
    end
from twins as twin
join twins as leader on leader.file_id = twin.leading_file
where twin.file_id <> twin.leading_file
qualify row_number() over (
    partition by twin.part_id
    order by
        -- Twins are rewritten together, but an .err may stay empty for the first attempts.
        twin.generation = leader.generation and twin.newest_generation = leader.newest_generation desc,
        if(
            leader.seen_at <= twin.seen_at + if(twin.ending = 'requeued', 0, 1),
            leader.generation,
            -1 - leader.generation
        ) desc,
        -- A launch with fewer ranks leaves some of the files as they were.
        if(abs(twin.first_time - leader.first_time) < 60, abs(twin.first_time - leader.first_time), null) nulls last,
        -- In twins that are appended to, a requeue ends an attempt that has a successor.
        twin.ordinal = leader.ordinal and (
            twin.attempts = leader.attempts
            or coalesce(twin.ending in ('requeued', 'preempted', 'node_failure') and leader.ending is null, false)
        ) desc,
        leader.is_last desc,
        leader.seniority desc
) = 1;
