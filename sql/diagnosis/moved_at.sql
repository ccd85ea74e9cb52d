-- One row per metric of a run: how far it moved at a step, most first.
create or replace macro moved_at(run, step) as table
with target as (select run as run, step::bigint as step),

all_points as not materialized (from spanned_points)

select metric, "before", "after", score from moves_of(target, all_points) order by score desc, metric;
