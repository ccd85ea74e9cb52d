-- One row per child that must not take its parent's run over, since the parent's later steps are a result too.
select true as is_needed from parent_pairs where not is_namesake or trained_at_once(other, job) limit 1;

create or replace temp table fork_clues as
select job_id, other_id, enough()::double as strength, reason
from (
    select
        job.job_id, other.job_id as other_id,
        case
            when trained_at_once(other, job) then 'its parent trained on beside it'
            when not is_namesake and (job.kin_name is distinct from other.kin_name or job.kin <> other.kin)
                and job.job_name is not null and not job.says_resume
                and (other.is_completed or job.cut < 0.75 * other.last_step)
                then 'it branches off its parent under another name'
        end as reason
    from parent_pairs
    where job.is_trained and not job.is_exported and other.last_step > job.first_step
)
semi join (select job_id, parent as other_id from ancestries) using (job_id, other_id)
where reason is not null;
