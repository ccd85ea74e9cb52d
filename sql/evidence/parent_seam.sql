-- A resumed loss goes on from where it was. One that is back at its start belongs to a new training.
insert into parent_clues
with compared as (
    select
        job.job_id, other.job_id as other_id, job.gauge,
        abs(job.opening - other.closing) / greatest(3 * other.noise + 0.02 * abs(other.closing), 1e-12) as distance,
        other.last_step - job.cut <= 0.2 * other.last_step as is_near_its_end,
        other.opening - other.closing as fall,
        other.is_fresh and job.gauge ilike '%loss%' and job.cut > 0.3 * other.last_step
        and fall > greatest(0.3 * abs(other.opening), 6 * other.noise) and job.opening > other.opening - 0.2 * fall
            as is_back
    from parent_pairs
    where job.gauge = other.gauge and job.stage_offset is null
)

select job_id, other_id, 2 - distance, gauge || ' goes on from where it was'
from compared
where distance < 1 and is_near_its_end
union all
select job_id, other_id, -16, gauge || ' is back at its start'
from compared
where is_back
union all
select job.job_id, other.job_id, 40, job.gauge || ' goes on, though the steps start again'
from parent_pairs
where job.stage_before = other.job_id and not job.is_staged;
