-- The surest sign: one job loads what the other saved. Of several that saved it, the newest overwrote the rest.
insert into parent_clues
with compared as (
    select
        *,
        list_has_any(other.own_places, job.sought_places)
        or (is_namesake and list_contains(other.own_folders, job.resume_folder)) as shares_folder,
        len([
            save for save in other.saves
            if list_contains(save.steps, coalesce(job.resume_step, job.cut)) and (
                list_contains(job.sought_places, absolute(save.folder, other.experiment))
                or (is_namesake and (save.folder in ('', job.resume_folder) or job.resume_folder is null))
            )
        ]) > 0 and (job.resume_step is not null or job.resume_folder is not null)
        or (job.is_exported and shares_folder) as wrote_it
    from parent_pairs
)

select
    job.job_id,
    other.job_id,
    case
        when wrote_it and shares_folder
            then 48 + 12 * (age = min(age) filter (wrote_it and shares_folder) over (partition by job.job_id))::int
        when wrote_it then 20
        when is_surely_named then 1
        else 8
    end,
    if(wrote_it, 'it wrote the checkpoint that is loaded', 'they share a checkpoint folder')
from compared
where wrote_it or shares_folder;
