-- A parent's steps reach its child's start, and usually end soon after.
insert into parent_clues
select
    job.job_id,
    other.job_id,
    unnest(case
        -- Steps that begin only after a warm-up look like a resume near the start.
        when reaches and job.cut - origin < 0.05 * (other.last_step - origin) and not job.says_resumed
            then {'strength': -20, 'reason': 'hardly any of its steps would be kept'}
        when reaches and other.last_step <= job.first_step
            then {'strength': 8, 'reason': 'it ends at step ' || other.last_step || ', where this job starts'}
        when reaches and not is_surely_named and job.cut < other.last_step / 2 and not job.says_resumed
            then {'strength': -3, 'reason': 'most of its steps would be done again'}
        -- Where the parent's log is gone, any longer arm in the folder reaches the step.
        when reaches and job.job_name <> other.job_name and not (is_namesake or job.says_resume)
            and job.resume_folder is not null and len(other.saves) = 0 and job.cut < 0.75 * other.last_step
            then {'strength': -3, 'reason': 'it went much further, and names no checkpoint'}
        when reaches then {
            'strength': 5 + 2 * (job.cut - other.first_step) / (other.last_step - other.first_step),
            'reason': 'its steps reach step ' || job.cut
        }
        when job.cut - other.last_step between 0 and 0.05 * job.cut
            then {'strength': 3, 'reason': 'it ends shortly before step ' || job.cut}
        else {'strength': if(is_surely_named, 0, -6), 'reason': 'its log ends earlier'}
    end)
from (select *, if(is_surely_named, 0, other.first_step) as origin from parent_pairs)
where job.cut is not null;
