-- One row per segment with points that a build needs, and whether any of them are not settled yet.
select file, bool_or(is_mapped or coalesce(highest + shift >= since_step, true))
from (select *, id as lot, id in (select lot from step_maps) as is_mapped from segment_contents)
join spans using (lot)
join changed_runs using (run)
where is_mapped or least(highest, spans.to_step) >= coalesce(context_step - shift, lowest)
group by file;
