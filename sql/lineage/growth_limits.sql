-- One row per job that may train on, with the step up to which that has no effect on any other job.
select true as is_needed from ordered_jobs join run_positions using (job_id) where is_tip and ending is null limit 1;

create or replace temp table growth_limits as
with limits as (
    -- A candidate may yet come to reach a job's start, and a rival may yet be outgrown.
    select other.job_id, no_floor() as step from parent_pairs where job.is_trained
    union all
    select other_chain.head, no_floor() from retry_pairs where other.trained_until >= job.trained_from - 3600
    union all
    select job_id, outgrown_after
    from (select job.job_id as head, other_chain, outgrown_after from retry_pairs where chain.last_step <= outgrown_after)
    join (select job_id, unnest(line) as head from ancestries where exists (from retry_pairs)) using (head)
    where not other_chain.tells_ending and not other_chain.is_completed
)

select job_id, coalesce(min(step), no_ceiling()) as grows_until
from ordered_jobs
join run_positions using (job_id)
left join limits using (job_id)
where is_tip and is_trained and ending is null and declared is null and not is_staged and shift = 0
    and (select overlap = 'ancestry' from settings)
group by job_id;
