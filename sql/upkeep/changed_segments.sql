-- One row per segment with points that a build needs, and whether any of them are not settled yet.
select file, bool_or(is_mapped or highest >= coalesce(since_step, highest))
from (select *, id as lot, id in (select lot from step_maps) as is_mapped from segment_contents)
join spans using (lot)
join changed_runs using (run)
where is_mapped or least(highest, spans.to_step) >= coalesce(context_step, lowest)
group by file;
