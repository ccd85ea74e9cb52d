select distinct run
from stored_points
join spans using (lot, track)
where is_time_estimated and step between from_step and to_step and status = 'current' and run in ({runs});
