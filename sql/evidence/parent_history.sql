-- A metrics file that both appended to, or a Trainer state that tells of both.
insert into parent_clues
select job.job_id, other.job_id, 15, 'one file holds the history of both'
from parent_pairs
where list_has_any(job.shared_files, other.shared_files);
