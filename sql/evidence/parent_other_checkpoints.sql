-- A job that names its checkpoint's folder does not carry on one that saved elsewhere.
insert into parent_clues
select
    job.job_id, other.job_id,
    -- Folders that are named for their launch differ within one training too.
    if(job.resume_folder is null and (is_another_launch or job.experiment <> other.experiment), -4, -30),
    'its checkpoints lie elsewhere'
from parent_pairs
where
    job.pinned_run is null and are_unrelated(job.sought_kin, other.folder_kin)
    and not list_has_any(other.own_places, job.sought_places)
    and not coalesce(contains(job.resume_folder, other.slurm_id), false)
union all
select job.job_id, other.job_id, 20, 'the checkpoint lies in its folder'
from parent_pairs
where
    (other.launch <> '' and other.launch <> job.launch and contains('/' || job.resume_folder, '/' || other.launch))
    or (len(other.slurm_id) > 3 and other.slurm_id <> job.slurm_id and contains(job.resume_folder, other.slurm_id));
