-- A resume keeps its model, data and seed, and most often every other setting.
insert into parent_clues
select job_id, other_id, unnest(clue)
from (
    select
        job.job_id, other.job_id as other_id,
        case
            when len(differing(job.subject, other.subject)) > 0
                then {'strength': -14, 'reason': 'it has another ' || differing(job.subject, other.subject)[1]}
            when job.replica <> other.replica or job.seed <> other.seed
                then {'strength': -12, 'reason': 'it has another seed'}
            when job.hyperparameters <> other.hyperparameters and not repeats_settings(job, other)
                then {'strength': -5, 'reason': 'it has other hyper-parameters'}
            when job.hyperparameters = other.hyperparameters then {'strength': 3, 'reason': 'their settings match'}
        end as clue
    from parent_pairs
)
where clue is not null;
