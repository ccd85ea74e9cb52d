-- A log and a file of its folder that start and end together, though the log may print averages or count epochs.
-- The log's clock may be in another zone. Jobs that were launched together leave it open, and it stays so.
insert into file_clues (part_id, host_id, strength, reason)
with timed as (
    select
        part, host,
        coalesce(part.opened_at, part.first_time) as opened_at,
        1800 * round((host.first_time - opened_at) / 1800) as zone,
        least(abs(host.first_time - zone - opened_at), abs(host.started_at - zone - opened_at)) as start_gap,
        abs(host.last_time - zone - part.last_time) as end_gap,
        part.last_time - opened_at as duration
    from file_pairs
    where part.place = host.place and host.is_log and not part.is_log and host.declared is null
)

select part.part_id, host.part_id, enough() + 1, 'they start and end at the same times'
from timed
where
    abs(zone) <= 14 * 3600 and start_gap < 300
    -- A file of validation alone has no time of training.
    and coalesce(duration > 60 and end_gap < if(start_gap < 30, 0.1, 0.01) * duration + 20, start_gap < 30)
qualify
    count(*) over (partition by part.part_id) = 1
    and count(*) over (partition by host.part_id, part.kind, part.job_name) = 1;
