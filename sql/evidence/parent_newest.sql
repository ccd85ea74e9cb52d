-- A script that resumes takes up its own latest state.
insert into parent_clues
select job.job_id, other.job_id, if(is_another_launch, 2, 6), 'it is the newest job of that name'
from parent_pairs
where is_namesake
qualify row_number() over (partition by job.job_id order by not reaches, age) = 1;
