-- W&B and MLflow keep one id for a run that is resumed.
insert into parent_clues
select job.job_id, other.job_id, 40, 'they have one run id in the tracker'
from parent_pairs
where job.tracker_id = other.tracker_id;
