-- A relaunch may number or date the experiment's folder, or give it a name like `gpt_longer`.
insert into parent_clues
select
    job.job_id,
    other.job_id,
    unnest(case
        when job.place = other.place then {'strength': 4, 'reason': 'they are in one experiment'}
        when job.kin = other.kin then {'strength': 2, 'reason': 'the folder is a relaunch of its folder'}
        when job.cut >= 0.75 * other.last_step or is_namesake or list_has_any(other.own_places, job.sought_places)
            then {'strength': 0, 'reason': 'the folder is named after its folder'}
        else {'strength': -20, 'reason': 'it is likely another arm, since it went much further'}
    end)
from parent_pairs
where job.wider_kin = other.wider_kin;
