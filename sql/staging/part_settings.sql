-- One row per part that states which training it is: its model, data, output folder or tracker's ids.
create table part_settings (
    part_id integer,
    subject map(varchar, varchar),
    outputs map(varchar, varchar),
    tracker_folder varchar,
    tracker_id varchar,
    tracker_name varchar,
    tracker_slurm_id varchar
);

delete from part_settings where part_id in (select part_id from reshaped_parts);

select true as is_needed from stored_params join lots using (lot) semi join reshaped_parts using (part_id) limit 1;

insert into part_settings by name
with stated as (
    select part_id, key, min(value) as value, regexp_replace(lower(key), '[-. ]', '_', 'g') as name
    from stored_params
    join lots using (lot)
    where part_id in (select part_id from reshaped_parts)
    group by part_id, key
),

telling as (
    select
        *,
        regexp_matches(
            name,
            '(^|_)(model|arch|architecture|backbone|backend|data|dataset|train_files?|env|task|algo|algorithm)'
            || '(_(name|type|id|path|name_or_path))?$'
        )
        -- A job may resume by naming a checkpoint as its model, and keep its data on a disk of its own.
        and not regexp_matches(value, '(?i)checkpoint|ckpt|step_?\d|^(none|null|true|false|)$|\d{5}') as is_subject,
        regexp_matches(name, '(^|_)(output|(out|output|save|work|log|checkpoint)_(dir|folder|path))$') as is_output
    from stated
    where is_subject or is_output or starts_with(key, 'tracker.')
)

select
    part_id,
    map_from_entries(list((key, base_name(rtrim(value, '/'))) order by key) filter (is_subject)) as subject,
    map_from_entries(list((key, regexp_replace(value, '\d{5,}', '', 'g')) order by key) filter (is_output))
        as outputs,
    min(value) filter (key = 'tracker.run_folder') as tracker_folder,
    coalesce(min(value) filter (key = 'tracker.run_id'), regexp_replace(tracker_folder, '^.*?_\d{6}-', ''))
        as tracker_id,
    min(value) filter (key = 'tracker.run_name') as tracker_name,
    min(value) filter (key = 'tracker.slurm_id') as tracker_slurm_id
from telling
group by part_id;
