-- One row per clue that decided something, or nearly did. `links` publishes it.
create table job_links (
    run varchar, job varchar, other varchar, relation varchar, strength double, reason varchar, is_followed boolean
);

delete from job_links where run in (select run from lineage_scope);

insert into job_links by name
with between_jobs as (
    select parent_clues.*, 'continues' as relation, rank = 1 and parents.strength >= enough() as is_followed
    from parent_clues
    join parents using (job_id, other_id)
    where rank <= 3
    union all
    select retry_clues.*, 'retries', is_retry
    from retry_clues
    join retries using (job_id, other_id)
    where is_retry or other_turn = turn - 1
    union all
    select *, 'forks', true from fork_clues
),

clues as (
    select between_jobs.* exclude (other_id), names.job as other
    from between_jobs
    join names on names.job_id = other_id
    union all by name
    select job_id, path as other, 'same job' as relation, strength, reason, true as is_followed
    from file_clues
    join job_parts using (part_id, host_id)
    join scoped_parts using (part_id)
)

select run_positions.run, names.job, other, relation, round(strength, 1) as strength, reason, is_followed
from clues
join names using (job_id)
join run_positions using (job_id);
