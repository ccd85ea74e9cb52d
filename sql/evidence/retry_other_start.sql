-- A job that resumes something does not start the same thing again, even if it counts its steps from 0.
insert into retry_clues
select job_id, other_id, -20, reason
from (
    select
        job.job_id, other.job_id as other_id,
        case
            when not job.is_fresh and job.first_step > 5 * job.stride + other.first_step
                and (job.says_resumed or job.first_step > 0.05 * other.last_step)
                then 'it resumes a job that was not found'
            when job.is_fresh and job.says_resumed and not job.says_fresh and (
                not other.says_resumed or list_contains([save.folder for save in other.saves], job.resume_folder)
            ) then 'it loads a checkpoint and counts its steps anew'
        end as reason
    from retry_pairs
    where not are_siblings
)
where reason is not null;
