-- W&B and MLflow keep one id for a run that is resumed, if the script asks them to.
insert into parent_clues
select job_id, other_id, unnest(clue)
from (
    select
        job.job_id, other.job_id as other_id,
        case
            -- With `resume="auto"`, W&B hands a crashed run's id to whatever starts next.
            when job.given_name <> other.given_name and (job.is_generic or not is_surely_named)
                then {'strength': -6, 'reason': 'it has another name in the tracker'}
            when job.tracker_id = other.tracker_id then {'strength': 40, 'reason': 'they have one run id in the tracker'}
            when is_surely_named and not job.is_generic then null
            when job.given_name = other.given_name then {'strength': 8, 'reason': 'they have one name in the tracker'}
            when job.tracker_id <> other.tracker_id and other.keeps_tracker_id
                then {'strength': -12, 'reason': 'its resumes keep its run id in the tracker, and this job has another'}
        end as clue
    from parent_pairs
)
where clue is not null;
