-- One row per part in scope whose values have changed since they were summarised and compared.
create or replace temp table outdated_parts as
select part_id
from lineage_scope
left join parts using (part_id)
where part_id is not null and (is_reshaped or lineage_scope.records is distinct from parts.records);
