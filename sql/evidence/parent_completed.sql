-- A finished training of another name is seldom rolled back, and a launch that fails does not reopen one.
insert into parent_clues
select job.job_id, other.job_id, -6, 'it had completed further on'
from parent_pairs
where other.is_completed and not is_namesake and other.last_step > job.first_step
union all
select job.job_id, other.job_id, -40, 'this launch shows no sign of carrying it on'
from parent_pairs
where
    not job.is_trained and not job.says_resumed and if(
        is_another_launch,
        other.is_completed or job.has_points or job.tracker_id <> other.tracker_id,
        job.is_completed and job.has_points
    );
