-- For a segment that was damaged before its contents were ever recorded: all that it may have held.
insert into segment_contents (file, id, row_count)
with incomplete_parts as (
    select part_id
    from parts
    left join (
        select part_id, count(*) as found
        from (select distinct lot, track, line, step from stored_points where $table = 'points')
        join lots using (lot)
        group by part_id
    ) using (part_id)
    where part_id in (select part_id from tracks) and coalesce(found, 0) < records
)

select $file, lot, 1
from lots
where $table <> 'cursors' and ($table <> 'points' or part_id in (from incomplete_parts));
