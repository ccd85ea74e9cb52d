-- One model on one data set starts at about the same loss, under the same keys.
insert into retry_clues
select
    job.job_id, other.job_id, -20,
    if(common_keys(job, other) < 0.5, 'it logs other keys', 'its ' || job.gauge || ' starts at another level')
from retry_pairs
where not are_siblings and (
    common_keys(job, other) < 0.5
    or (
        job.gauge = other.gauge and job.gauge ilike '%loss%' and job.first_step = other.first_step
        and least(job.opening, other.opening) > 0.5 + 3 * greatest(job.noise, other.noise)
        and greatest(job.opening, other.opening) > 2 * least(job.opening, other.opening)
    )
);
