-- One row per lot among $1 that has points: how many, without opening a segment.
select lot, sum(row_count)::bigint
from (
    select id as lot, row_count from segment_contents join segments using (file) where table_name = 'points'
    union all
    select lot, 1 from recent_points
)
where list_contains($1::integer[], lot)
group by lot;
