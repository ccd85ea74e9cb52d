-- Jobs that trained at once are two trainings.
insert into parent_clues
select job.job_id, other.job_id, -30, 'they trained at the same time'
from parent_pairs
where trained_at_once(other, job);
