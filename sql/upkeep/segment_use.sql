-- One row per segment that is not dropped, oldest first: how many of its rows still count.
with counting as (
    select
        file,
        sum(row_count) as row_count,
        sum(case
            when table_name = 'cursors' then (highest in (select bookmark[1] from files where bookmark is not null))::integer
            when id in (select lot from lots) then row_count
            else 0
        end) as live_rows
    from segment_contents
    join segments using (file)
    group by file
)

select
    table_name, file, coalesce(row_count, 0),
    -- A lost cursor costs only a second reading of its log.
    if(table_name = 'cursors' and fault is not null, 0, coalesce(live_rows, 0)),
    fault is not null as is_damaged
from segments
left join counting using (file)
where dropped_at is null
order by segments.rowid;
