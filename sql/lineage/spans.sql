-- One row per run and range of a lot's steps: whether it is `current`, `abandoned` or `retired` in that run.
-- Lineage is a range of steps for each lot, so `curves` is one join over the points.
-- In the run, the lot's metrics go by their `renames`, and its steps lie `shift` further on.
create table spans (
    run varchar,
    status varchar,
    job varchar,
    lot integer,
    track integer,
    counter varchar,
    from_step bigint,
    to_step bigint,
    preference integer,
    is_averaged boolean,
    is_contested boolean,
    renames map(varchar, varchar),
    shift bigint
);

delete from spans where run in (select run from lineage_scope);

insert into spans by name
with new_names (new_run, new_part, new_track, renames) as (
    select run, part_id, track, map_from_entries(list((metric, new_name) order by metric))
    from renamed_metrics
    group by all
),

ranked as (
    select
        run, status, job_id, part_id, track, counter, lowest, highest, is_averaged, shift,
        dense_rank() over (
            partition by run order by not is_main, depth, inexactness, seniority, job_id <> part_id, track desc
        ) as preference,
        -- Could two rows of this run claim one metric and step? If not, `curves` need not compare them.
        bool_or(
            status = 'current' and (
                has_duplicates or part_id <> job_id or not is_main or (depth > 1 and min_step <= floor)
            )
        ) over (partition by run) as is_contested
    from step_ranges
)

select
    ranked.run, status, names.job, lot, track, counter, lowest as from_step, highest as to_step, preference,
    is_averaged, is_contested, renames, shift
from ranked
join names using (job_id)
join lots using (part_id)
left join new_names on (new_run, new_part, new_track) = (ranked.run, part_id, track);
