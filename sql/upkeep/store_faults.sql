-- One row per log and damaged segment that held rows of it. It goes once the log has been read again.
create or replace view store_faults as
with damaged as (from segments where fault is not null and dropped_at is null),

lost as (
    select
        damaged.file as segment, fault, checksum, table_name, files.path,
        sum(row_count)::bigint as row_count,
        min(lowest) as lowest, max(highest) as highest,
        bool_or(parts.is_stepless) as is_stepless
    from damaged
    join segment_contents on segment_contents.file = damaged.file
    join lots on lots.lot = segment_contents.id
    join parts using (part_id)
    join files using (file_id)
    where checksum is not null or table_name = 'points'
    group by all
)

select
    path as file,
    'The store has lost ' || case when checksum is null then 'some' else format('{:,}', row_count) end
    || format(' {} of {}', table_name, path)
    || case when lowest is not null and not is_stepless then format(', steps {} to {}', lowest, highest) else '' end
    || ', as segments/' || segment || ' ' || fault
    || '. `runstitch check --repair` recovers them once that file or the log is there.' as message
from lost

union all

select 'segments/' || file, format('The store has lost some {}, as segments/{} {}.', table_name, file, fault)
from damaged
where checksum is null and table_name <> 'points'
    and file in (select file from segment_contents where id in (select lot from lots));
