-- One row per part in scope: its main `track`, and its `seniority`, which says how fit it is to lead a job.
create or replace temp table ranked_parts as
with own as materialized (
    select part_id, file_id, kind, records, generation, ordinal, declared is not null as is_copy, declared.job
    from parts
    where part_id in (select part_id from lineage_scope) and kind <> 'rollouts'
),

sizes as (select file_id, job, sum(records) as file_records from own group by all),

main_tracks as (
    select part_id, unnest(arg_min(struct_pack(track, counter), (first_step is null, counter <> '', counter)))
    from tracks
    where not is_stray
    group by part_id
)

select
    part_id,
    track,
    file_records,
    row_number() over (
        order by
            file_records = 0,
            is_copy,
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
            path, generation, ordinal, own.job
    ) as seniority
from own
join (select file_id, path from files) using (file_id)
join sizes on sizes.file_id = own.file_id and sizes.job is not distinct from own.job
join part_places using (part_id)
left join main_tracks using (part_id);
