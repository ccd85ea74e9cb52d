-- One row per part and thing that it could have in common with a related part. Only parts with a tie in common
-- are compared or rebuilt together. A tie counts once some part offers it; a metrics file only seeks the folders
-- above it, or else the top folder would tie everything.
create table part_ties (part_id integer, kind varchar, tie ubigint, is_offer boolean);

delete from part_ties where part_id in (select part_id from reshaped_parts);

insert into part_ties
with placed as materialized (
    select *, not is_log or (is_generic and slurm_id is null) as is_side_file
    from (select part_id, saves, resume_folder, declared from parts where kind <> 'rollouts')
    join part_places using (part_id)
    left join part_settings using (part_id)
    left join patterned_names using (part_id)
    where part_id in (select part_id from reshaped_parts)
),

offered as (
    select
        part_id,
        unnest(
            [
                ('folder', place), ('folder', root), ('kin', wider_kin),
                ('launch', place || '/' || nullif(split_part(launch, '/', 1) || date, '')),
                ('stem', place || '/' || unsplit_name),
                ('id', slurm_id), ('id', tracker_slurm_id), ('tracker', tracker_id),
                ('id', tracker_folder), ('id', regexp_extract(launch, '(offline-)?run-[^/]*'))
            ]
            || [('folder', rtrim(absolute(save.folder, experiment), '/')) for save in saves if save.folder <> '']
            || [('folder', rtrim(absolute(resume_folder, experiment), '/'))]
            || [
                ('name', without_counter(name)) for name in [
                    base_name(experiment), if(is_generic, null, job_name), declared.run, tracker_name,
                    by_experiment, by_root
                ]
            ]
        )::struct(kind varchar, tie varchar) as found
    from placed
    union all
    select part_id, ('name', without_counter(base_name(split_part(run, '@', 1)))) from pinned_parts
),

ties as (
    select part_id, found.kind, found.tie, true as is_offer from offered
    union all
    select part_id, 'folder', unnest(folders_down_to(place) || folders_down_to(root)), false
    from placed
    where is_side_file
    union all
    select part_id, 'kin', without_last_word(wider_kin), false from placed
    union all
    select part_id, 'name', without_counter(unnest(folders_named_by(resume_folder, experiment))), false from placed
)

select part_id, kind, md5_number_lower(kind || tie), bool_or(is_offer)
from ties
where tie <> ''
group by part_id, kind, tie;
