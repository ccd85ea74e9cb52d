-- Two folders in which jobs trained at once hold two trainings.
select true as is_needed from parent_pairs where job.experiment <> other.experiment limit 1;

insert into parent_clues
select job.job_id, other.job_id, -8, 'it trained at the same time as another job in this folder'
from parent_pairs
semi join ordered_jobs as neighbour
    on neighbour.family = job.family and neighbour.experiment = job.experiment
    and trained_at_once(neighbour, other) and trained_at_once(other, neighbour)
where job.experiment <> other.experiment and not trained_at_once(other, job);
