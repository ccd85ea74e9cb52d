-- Numbers the jobs of a file that holds several.
select true as is_needed from job_facts group by file_id having count(*) > 1 limit 1;

update job_facts
set order_mtime = in_file.order_mtime, attempt = in_file.attempt, next_generation = in_file.next_generation
from (
    select
        job_id,
        max(order_mtime) over attempts as order_mtime,
        row_number() over attempts as attempt,
        lead(generation) over attempts as next_generation
    from job_facts
    window attempts as (partition by file_id, declared.job order by generation, ordinal)
) as in_file
where job_facts.job_id = in_file.job_id;
