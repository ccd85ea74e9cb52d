-- A finished training of another name is seldom rolled back.
insert into parent_clues
select job.job_id, other.job_id, -6, 'it had completed further on'
from parent_pairs
where other.is_completed and not is_namesake and other.last_step > job.first_step;
