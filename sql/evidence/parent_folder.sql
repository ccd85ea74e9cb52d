-- A relaunch may number or date the experiment's folder, or give it a name like `gpt_longer`.
insert into parent_clues
select
    job.job_id,
    other.job_id,
    unnest(case
        when job.place = other.place then {'strength': 4, 'reason': 'they are in one experiment'}
        when job.kin = other.kin then {'strength': 2, 'reason': 'the folder is a relaunch of its folder'}
        when is_namesake or loads_from_its_folder or list_has_any(other.own_places, job.sought_places)
            or job.tracker_id = other.tracker_id or list_has_any(job.shared_files, other.shared_files)
            or (job.wider_kin = other.wider_kin and job.cut >= 0.75 * other.last_step)
            then {'strength': 0, 'reason': 'the folder is named after its folder'}
        -- `gpt_again` could as well be an arm, so the loss must go on too, or the job must say that it resumes.
        when job.cut >= 0.75 * other.last_step and not other.is_completed and (
            without_last_word(job.wider_kin) = other.wider_kin
            or (job.kin <> job.wider_kin and job.wider_kin = without_last_word(other.wider_kin))
        ) then {'strength': if(job.kin_name = other.kin_name, -5, 0), 'reason': 'its folder has another name'}
        else {'strength': -20, 'reason': 'it is likely another arm'}
    end)
from parent_pairs
where list_has_any([job.wider_kin, without_last_word(job.wider_kin)], [other.wider_kin, without_last_word(other.wider_kin)]);
