-- In its log, or as `resume.log` does.
insert into parent_clues
select job.job_id, other.job_id, 2, 'this job says that it resumes'
from parent_pairs
where job.says_resumed or job.says_resume;
