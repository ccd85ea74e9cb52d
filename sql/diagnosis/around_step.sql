-- `around_steps` for one step of one run.
create or replace macro around_step(run, step) as table
with target as (select run as run, step::bigint as step),

all_points as not materialized (from spanned_points)

select * exclude (run, at_step, place) from around_steps(target, all_points);
