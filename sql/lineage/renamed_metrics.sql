-- One row per run, track and metric that would fall on another series of the same name: the same key against
-- another counter, in the file of another split, or with other values. The main series keeps the name.
select true as is_needed
from step_ranges
group by run
having min(counter) < max(counter) or bool_or(not is_main or split is not null or series is not null)
limit 1;

create or replace temp table renamed_metrics as
with described as (
    select distinct run, part_id, track, (not is_main, split is not null, series is not null, counter, split, series) as kind
    from step_ranges
    qualify min(kind) over (partition by run) <> max(kind) over (partition by run)
),

logged as (
    select
        run, part_id, track, kind, unnest(string_split(metrics, chr(31))) as metric,
        kind[4] as counter, kind[5] as split, kind[6] as series
    from described
    join track_summaries using (part_id, track)
)

select
    run, part_id, track, metric,
    case
        when series[1] = '/' then metric || series
        when split is not null then split || '/' || metric
        else metric || ' (' || coalesce(series, nullif(counter, ''), 'step') || ')'
    end as new_name
from logged
qualify series[1] = '/' or (counter, split, series) is distinct from arg_min((counter, split, series), kind) over (
    partition by run, metric
);
