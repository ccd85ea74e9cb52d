-- The user has the last word. A job that was put in another run is a parent only by its checkpoint.
insert into parent_clues
select job.job_id, other.job_id, 60, 'the configuration puts them in one run'
from parent_pairs
where job.pinned_run = other.pinned_run or (job.is_staged and job.stage_offset is not null and job.family = other.family)
union all
select job.job_id, other.job_id, -50, 'the configuration puts it in another run'
from parent_pairs
where job.pinned_run is null and base_name(split_part(other.pinned_run, '@', 1)) <> other.label;
