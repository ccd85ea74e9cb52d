-- One row per segment and lot in it: a step that none of its points is beyond, once they are mapped.
create or replace view segment_steps as
select
    file,
    id as lot,
    greatest(highest, max(base + greatest(stride * least(64 * block + 63, highest), stride * 64 * block))) as highest,
    count(block) as stretches
from segment_contents
left join step_maps on step_maps.lot = id and block between lowest // 64 and highest // 64
group by file, id, lowest, segment_contents.highest;
