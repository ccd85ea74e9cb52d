-- One row per segment with points that a build needs, and whether any of them are not settled yet.
select file, bool_or(coalesce(highest + shift >= since_step, true))
from segment_steps
join spans using (lot)
join changed_runs using (run)
where coalesce(least(highest, spans.to_step) + shift >= context_step, true)
group by file;
