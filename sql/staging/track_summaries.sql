-- One row per part and track: its metrics, and how its most telling one, the `gauge`, opens and closes.
-- The metrics are one text, which many jobs then share in the head.
create table track_summaries (
    part_id integer,
    track integer,
    metrics varchar,
    gauge varchar,
    opening double,
    closing double,
    noise double,
    first_steps bigint[],
    last_steps bigint[]
);

delete from track_summaries where part_id in (select part_id from outdated_parts);

insert into track_summaries by name
with ends as (
    select
        lot, part_id, track,
        coalesce(first_step, min_step) + 10 * coalesce(step_interval, 1)::hugeint as opens_until,
        coalesce(last_step, max_step) - 10 * coalesce(step_interval, 1)::hugeint as closes_from
    from lots
    join tracks using (part_id)
    where part_id in (from outdated_parts)
),

series as (
    select
        part_id, track, metric,
        list_sort(list({'step': step, 'value': value}) filter (
            (step <= opens_until::double or step >= closes_from::double) and isfinite(value) and abs(value) < 1e100
        )) as points
    from stored_points
    join ends using (lot, track)
    group by part_id, track, metric
),

ranked as (
    select
        *,
        list_sort(list_distinct([point.step for point in points])) as steps,
        [point.value for point in points] as "values",
        if(tells_runs_apart(metric) and len(points) > 0, (
            regexp_matches(metric, '(?i)val|test'), not regexp_matches(metric, '(?i)loss'),
            -len(steps), len(metric), metric
        ), null) as rank
    from series
)

select
    part_id,
    track,
    string_agg(metric, chr(31) order by metric) as metrics,
    arg_min(metric, rank) as gauge,
    arg_min(list_median("values"[:3]), rank) as opening,
    arg_min(list_median("values"[-3:]), rank) as closing,
    -- The first half of a short series is mostly its fall.
    arg_min(list_stddev_pop("values"[-least(8, greatest(3, len("values") // 2)):]), rank) as noise,
    arg_min(steps[:8], rank) as first_steps,
    arg_min(steps[-8:], rank) as last_steps
from ranked
group by part_id, track;
