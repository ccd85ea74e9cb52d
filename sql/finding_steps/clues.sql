-- One row per stepless record of a part, in the order that they were logged, with the number that it is stored under.
with numbers as (
    select lot, line, min(step) as number
    from unmapped_points
    where lot in ($lot, $provisional_lot) and line >= $from_line
    group by lot, line
)

select numbers.lot, line, number, base + stride * number as mapped_step, is_validation, clue
from stored_clues
join numbers using (lot, line)
left join step_maps on step_maps.lot = numbers.lot and block = number // 64 and line between from_line and to_line
where stored_clues.lot in ($lot, $provisional_lot) and line >= $from_line
order by line;
