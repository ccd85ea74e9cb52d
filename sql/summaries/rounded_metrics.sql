-- One row per run whose learning rate is zero at every step of a console log: the console rounded it away.
create table rounded_metrics (run varchar, metric varchar, file varchar, format varchar);

delete from rounded_metrics where run in (select run from changed_runs);

select true as is_needed from changed_metrics where is_all_zero limit 1;

insert into rounded_metrics by name
select changed_metrics.run, changed_metrics.metric, files.path as file, parts.format
from changed_metrics
join lots using (lot)
join parts using (part_id)
join files using (file_id)
where
    changed_metrics.is_all_zero and changed_metrics.points > 1 and parts.kind = 'console'
    and parts.format not ilike '%mirror%'
    and regexp_matches(changed_metrics.metric, '(?i)(^|[/_ ])(lr|learning.rate)$');
