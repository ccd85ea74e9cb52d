-- One row per thing that could not be read, or was read with a loss.
create or replace view problems as
select files.path as file, noted.line, noted.message
from stored_problems as noted
join lots using (lot)
join parts using (part_id)
join files using (file_id)
left join tracks on tracks.part_id = parts.part_id and tracks.track = noted.repeats_in_track
where not coalesce(tracks.is_averaged, false)

union all

select path, null, problem from files where problem is not null

union all

select path, null, message from unreachable_paths

union all

select file, null, message from store_faults

union all

select
    'the configuration',
    null,
    '`' || pin || '` under [runs.' || run || '] matches no root or job.' || coalesce((
        select ' The nearest is `' || arg_max(name, (jaro_winkler_similarity(name, pin), name)) || '`.'
        from (select unnest([regexp_extract(root, '[^/]*$'), slurm_id]) as name from stitched_jobs)
        where name <> ''
    ), '')
from idle_pins

union all

select
    'the configuration',
    null,
    '[runs.' || entries.run || '] matches no run.' || coalesce((
        select ' The nearest name is `' || arg_max(run, (jaro_winkler_similarity(run, entries.run), run)) || '`.'
        from stitched_jobs
    ), '')
from run_settings as entries
where entries.run not in (select entry from applied_entries union select run from idle_pins)

union all

select 'the configuration', null, '`' || name || '` under [derived] uses `' || input || '`, which no run logs.'
from (select name, unnest(inputs) as input from derived_metrics)
where input not in (select metric from series_summaries)

union all

select '[[alerts]] ' || name, null, message from failed_alerts

union all

select
    file,
    null,
    '`' || metric || '` is 0 at every step: the console rounds it to nothing. ' || case
        when format ilike '%verl%'
            then 'verl''s file logger keeps it: add `file` to trainer.logger to get <experiment>.jsonl.'
        when format ilike '%skyrl%' then 'The TensorBoard logger''s events.out.tfevents file would keep it.'
        else 'A trainer_state.json, JSONL or TensorBoard event file beside the log would keep it.'
    end
from rounded_metrics;
