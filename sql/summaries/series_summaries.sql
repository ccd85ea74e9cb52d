-- Up to two rows per current series: one sums up its settled points, which are never read again, and one the rest.
create table series_summaries (
    run varchar,
    metric varchar,
    is_settled boolean,
    points bigint,
    first_step bigint,
    last_step bigint,
    last_value double,
    min_value double,
    max_value double,
    is_all_finite boolean,
    lot integer
);

create or replace temp table new_summaries as
with pieces as (
    from series_summaries
    where is_settled and run in (select run from changed_runs where from_step is not null)
    union all
    select
        run, metric, is_settled, count(*), min(step), max(step), arg_max(value, step),
        min(if(isfinite(value), value, null)), max(if(isfinite(value), value, null)), bool_and(isfinite(value)),
        max(lot)
    from unsettled_points
    group by run, metric, is_settled
)

select
    run, metric, is_settled, sum(points), min(first_step), max(last_step), arg_max(last_value, last_step),
    min(min_value), max(max_value), bool_and(is_all_finite), max(lot)
from pieces
group by run, metric, is_settled;

delete from series_summaries where run in (select run from changed_runs);

insert into series_summaries from new_summaries;
