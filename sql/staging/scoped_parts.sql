-- One row per part in scope, with its place, its settings and its main track.
-- Of the parts of one job, the one with the lowest `seniority` leads it.
create or replace temp table scoped_parts as
with main_tracks as materialized (
    select
        part_id, counter, first_step, last_step, first_time, last_time,
        summaries.* exclude (part_id, track) replace (string_split(metrics, chr(31)) as metrics)
    from tracks
    left join track_summaries as summaries using (part_id, track)
    where part_id in (select part_id from lineage_scope) and not is_stray
    qualify row_number() over (partition by part_id order by first_step is null, counter <> '', counter) = 1
),

joined as not materialized (
    select
        *,
        kind in ('tensorboard', 'wandb') as is_of_one_process,
        -- Where files of one job log the same value, the lowest of these wins.
        case
            when kind in ('trainer_state', 'jsonl', 'csv', 'export', 'wandb', 'mlflow') then 0
            when format ilike '%mirror%' then 1
            when kind = 'tensorboard' then 2
            else 3
        end as inexactness
    from parts
    join (select file_id, path, grew_at, coalesce(origin, '') as origin from files) using (file_id)
    join part_places using (part_id)
    where part_id in (select part_id from lineage_scope) and kind <> 'rollouts'
),

-- A window copies every column that passes through it, so the wide rows join it afterwards.
ranked as (
    select
        part_id,
        file_records,
        row_number() over (
            order by
                file_records = 0,
                declared is not null,
                -- A launch's copy of the console may have lost the steps that its other files have.
                is_log and slurm_id is null and launch <> '' and counter is not distinct from record_counter(),
                -- Files that each launch writes anew come before those that outlive a job.
                case when is_log then 0 when kind = 'trainer_state' then 3 when kind in ('csv', 'jsonl') then 2 else 1 end,
                slurm_id is null,
                coalesce(split not like 'train%', false),
                coalesce(rank, 0),
                len(string_split(place, '/')),
                -floor(log2(file_records + 1)),
                path like '%.err',
                path, generation, ordinal, declared.job
        ) as seniority
    from (select *, sum(records) over (partition by file_id, declared.job) as file_records from joined)
    left join main_tracks using (part_id)
)

from joined
join ranked using (part_id)
left join part_settings using (part_id)
left join main_tracks using (part_id);
