-- One row per part, as the ledger keeps it. $1 stands for no step.
with first_steps as (
    select lot, min(step) as step from recent_points group by lot
    union all
    select id, lowest from segment_contents
)

select
    part_id, file_id, generation, ordinal, kind, records, digest,
    max(lot) filter (not is_provisional),
    max(lot) filter (is_provisional),
    coalesce(min(step) filter (is_provisional and not is_stepless), $1),
    false as is_forgotten
from parts
left join lots using (part_id)
left join first_steps using (lot)
group by all
union all
select *, null, null, $1, true from forgotten_parts
order by part_id;
