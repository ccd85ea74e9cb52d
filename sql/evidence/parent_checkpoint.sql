-- The surest sign: one job loads what the other saved. Of several that saved it, the newest overwrote the rest.
insert into parent_clues
with pairs as (
    select
        job.job_id, other.job_id as other_id, age, is_namesake, is_surely_named, job.is_exported,
        job.sought_places, job.resume_folder, job.resume_step, job.cut, other.saves, other.experiment,
        list_has_any(other.own_places, job.sought_places)
        or (is_namesake and list_contains(other.own_folders, job.resume_folder)) as shares_folder
    from parent_pairs
),

compared as (
    select
        job_id, other_id, age, is_surely_named, shares_folder,
        len([
            save for save in saves
            if list_contains(save.steps, coalesce(resume_step, cut)) and (
                list_contains(sought_places, absolute(save.folder, experiment))
                or (is_namesake and (save.folder in ('', resume_folder) or resume_folder is null))
            )
        ]) > 0 and (resume_step is not null or resume_folder is not null)
        or (is_exported and shares_folder) as wrote_it
    from pairs
)

select
    job_id,
    other_id,
    case
        when wrote_it and shares_folder
            then 48 + 12 * (age = min(age) filter (wrote_it and shares_folder) over (partition by job_id))::int
        when wrote_it then 20
        when is_surely_named then 1
        else 8
    end,
    if(wrote_it, 'it wrote the checkpoint that is loaded', 'they share a checkpoint folder')
from compared
where wrote_it or shares_folder;
