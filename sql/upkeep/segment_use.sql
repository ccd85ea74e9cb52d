-- One row per segment that is not dropped, oldest first: how many of its rows still count.
with counting as (
    select
        file,
        sum(row_count) as row_count,
        sum(case
            when table_name <> 'cursors' then if(id in (select lot from lots), row_count, 0)
            else (highest = newest and id not in (select file_id from recent_cursors))::integer
        end) as live_rows
    from (
        select *, max(highest) over (partition by table_name, id) as newest
        from segment_contents
        join segments using (file)
        where dropped_at is null
    )
    group by file
)

select table_name, file, row_count, live_rows, fault is not null as is_damaged
from segments
join counting using (file)
order by segments.rowid;
