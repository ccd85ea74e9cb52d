-- One row per job with a file that was read again since $1, as after an upgrade: its log, and whether that has grown.
select distinct file, coalesce(main.grew_at >= $1, false)
from (select file, unnest(files) as path from stitched_jobs)
join files as reread using (path)
join files as main on main.path = file
where reread.reread_at >= $1;
