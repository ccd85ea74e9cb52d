-- Jobs that trained at once are two trainings, and so are the two folders that they are in.
insert into parent_clues
select job.job_id, other.job_id, -30, 'they trained at the same time'
from parent_pairs
where trained_at_once(other, job)
union all
select job.job_id, other.job_id, -8, 'it trained at the same time as another job in this folder'
from parent_pairs
where job.experiment <> other.experiment and not trained_at_once(other, job) and exists (
    from ordered_jobs as neighbour
    where neighbour.family = job.family and neighbour.experiment = job.experiment
        and trained_at_once(neighbour, other) and trained_at_once(other, neighbour)
);
