select run, file, line, message, count(*) over (partition by run) as total
from (select distinct run, unnest(files) as file from stitched_jobs where run in ({runs}))
join problems using (file)
qualify row_number() over (partition by run order by file, line, message) <= 50
order by all;
