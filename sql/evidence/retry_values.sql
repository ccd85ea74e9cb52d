-- One model on one data set starts at about the same loss, under the same keys.
insert into retry_clues
select
    job.job_id, other.job_id, -20,
    if(common_keys(job, other) < 0.5, 'it logs other keys', 'its ' || job.gauge || ' starts at another level')
from retry_pairs
where not are_siblings and (
    common_keys(job, other) < 0.5
    or job.gauge = other.gauge and job.first_step = other.first_step and (
        -- It may have kept what the other learned, and only lost count of its steps.
        not was_false_start and progress_kept(other, job) between 0.7 and 3
        or job.gauge ilike '%loss%' and least(job.opening, other.opening) > 0.5 + 3 * greatest(job.noise, other.noise)
        and greatest(job.opening, other.opening) > 2 * least(job.opening, other.opening)
    )
);
