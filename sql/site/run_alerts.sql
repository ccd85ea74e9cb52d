select run, kind, step, message, "key", resolution, is_folded from alerts where run in ({runs}) order by all;
