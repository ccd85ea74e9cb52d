select distinct run from spanned_points where is_time_estimated and status = 'current' and run in ({runs});
