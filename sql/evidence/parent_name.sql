-- A launch folder's files are named alike whatever they train, so their names say less.
insert into parent_clues
select
    job.job_id,
    other.job_id,
    unnest(case
        when is_namesake then {'strength': if(is_another_launch, 6, 12), 'reason': 'they have the same name'}
        when job.kin_name = other.kin_name and job.label <> other.label and job.array_task <> other.array_task
            then {'strength': -3, 'reason': 'it is another task of the array'}
        when job.kin_name = other.kin_name then {'strength': 4, 'reason': 'their names are alike'}
        else {'strength': -3, 'reason': 'they have different names'}
    end)
from parent_pairs
where is_namesake or (
    job.job_name is not null and other.job_name is not null
    -- `resume.log` could follow any name.
    and not (job.says_resume and job.kin_name = '' and other.kin_name <> '')
);
