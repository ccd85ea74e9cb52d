-- One row per job and step that it saved. A log may name no path, and an earlier release kept none.
create or replace view saved_checkpoints as
with own_lots as (select distinct job, lot from job_lots),

saves as (
    select job, step, path, case when step <= through_step then list_contains(steps, step) end as is_on_disk
    from stored_saves
    join own_lots using (lot)
    left join checkpoint_sightings using (lot)
    union all
    select job, unnest(save.steps), null, null
    from (select job, unnest(saves) as save from own_lots join lots using (lot) join parts using (part_id))
)

select job, step, arg_min(path, (len(path), path)) as path, bool_or(is_on_disk) as is_on_disk
from saves
group by job, step;
