-- A job may carry on one in another folder, if its own has a name like `gpt_longer` or its checkpoint lies there.
select true as is_needed from parent_pairs where job.experiment <> other.experiment limit 1;

insert into parent_clues
with pairs as (
    select
        job, other, is_namesake,
        list_contains(folders_named_by(job.resume_folder, job.experiment), base_name(other.experiment))
            as loads_from_it,
        without_last_word(job.wider_kin) as stem,
        without_last_word(other.wider_kin) as other_stem,
        job.cut >= 0.75 * other.last_step as starts_near_its_end
    from parent_pairs
    where job.kin <> other.kin
)

select
    job.job_id,
    other.job_id,
    unnest(case
        when is_namesake or loads_from_it or list_has_any(other.own_places, job.sought_places)
            or job.tracker_id = other.tracker_id or list_has_any(job.shared_files, other.shared_files)
            or (starts_near_its_end and job.wider_kin = other.wider_kin)
            then {'strength': 0, 'reason': 'the folder is named after its folder'}
        -- `gpt_again` could as well be an arm, so the loss must go on too, or the job must say that it resumes.
        when starts_near_its_end and not other.is_completed
            and (stem = other.wider_kin or (job.kin <> job.wider_kin and job.wider_kin = other_stem))
            then {'strength': if(job.kin_name = other.kin_name, -5, 0), 'reason': 'its folder has another name'}
        else {'strength': -20, 'reason': 'it is likely another arm'}
    end)
from pairs
where list_has_any([job.wider_kin, stem], [other.wider_kin, other_stem])
union all
select job.job_id, other.job_id, 6, 'the checkpoint''s path names its folder' from pairs where loads_from_it
union all
-- Two folders in which jobs trained at once hold two trainings.
select job.job_id, other.job_id, -8, 'it trained at the same time as another job in this folder'
from parent_pairs
semi join ordered_jobs as neighbour
    on neighbour.family = job.family and neighbour.experiment = job.experiment
    and trained_at_once(neighbour, other) and trained_at_once(other, neighbour)
where job.experiment <> other.experiment and not trained_at_once(other, job);
