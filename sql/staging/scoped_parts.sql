-- One row per part in scope, with its place, its settings and its main track.
-- Of the parts of one job, the one with the lowest `seniority` leads it.
create or replace temp table scoped_parts as
select
    parts.* exclude (digest, ending_cause, ending_node, ending_rank, ended_at),
    path, grew_at, coalesce(origin, '') as origin,
    part_places.* exclude (part_id),
    part_settings.* exclude (part_id),
    file_records, seniority, counter, step_source, first_step, last_step, first_time, last_time,
    track_summaries.* exclude (part_id, track) replace (string_split(metrics, chr(31)) as metrics),
    parts.kind in ('tensorboard', 'wandb') as is_of_one_process,
    -- Where files of one job log the same value, the lowest of these wins.
    case
        when parts.kind in ('trainer_state', 'jsonl', 'csv', 'export', 'wandb', 'mlflow') then 0
        when parts.format ilike '%mirror%' then 1
        when parts.kind = 'tensorboard' then 2
        else 3
    end as inexactness
from ranked_parts
join parts using (part_id)
join files using (file_id)
join part_places using (part_id)
left join part_settings using (part_id)
left join tracks using (part_id, track)
left join track_summaries using (part_id, track);
