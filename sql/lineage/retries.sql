-- One row per two jobs that start from the same state, and whether the later retries the earlier.
-- A job is retried by the first that could, and retries only the last.
select true as is_needed from retry_pairs limit 1;

create or replace temp table retries as
with totals as (
    select
        job_id, other_id, turn, other_turn, sum(strength) >= enough() as could_retry,
        arg_min(reason, (strength, reason)) as reason
    from retry_clues
    join (select job.job_id, other.job_id as other_id, turn, other_turn from retry_pairs) using (job_id, other_id)
    group by all
),

firsts as (
    select *, could_retry and turn = min(turn) filter (could_retry) over (partition by other_id) as is_first
    from totals
)

select
    job_id, other_id, turn, other_turn, could_retry, reason,
    is_first and other_turn = max(other_turn) filter (is_first) over (partition by job_id) as is_retry
from firsts;
