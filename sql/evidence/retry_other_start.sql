-- A job that resumes something that was not found does not start the same thing again.
insert into retry_clues
select job.job_id, other.job_id, -20, 'it resumes a job that was not found'
from retry_pairs
where not are_siblings and not job.is_fresh and job.first_step > 5 * job.stride + other.first_step
    and (job.says_resumed or job.first_step > 0.05 * other.last_step);
