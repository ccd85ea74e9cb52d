-- One row per job: its `position` among its namesakes, and whether its steps start from the beginning.
create or replace temp table job_starts as
select
    job_id, family, position, is_ordered, is_trained, is_staged,
    -- Steps that start over show that the checkpoint only gave initial weights.
    coalesce(starts_at_zero and resume_step > first_step + stride, false) and not is_exported as starts_over,
    coalesce(says_fresh or starts_over or (starts_at_zero and coalesce(resume_step, 0) = 0 and not is_exported), false)
        as starts_afresh
from (
    -- A loop that logs at the ends of episodes keeps no exact interval.
    select
        job_id, first_step, resume_step, says_fresh, is_trained and first_step <= 1.5 * stride as starts_at_zero
    from named_jobs
    join job_facts using (job_id)
)
join order_of(named_jobs) using (job_id);
