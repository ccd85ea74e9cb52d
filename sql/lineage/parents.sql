-- One row per job and candidate parent, with the sum of the clues. `rank` 1 is the parent, if the sum is enough.
create or replace temp table parents as
select
    job_id,
    other_id,
    strength,
    reasons,
    leaves_no_gap,
    row_number() over (partition by job_id order by round(strength, 6) desc, age) as rank
from (
    select
        job_id, other_id, sum(strength) as strength,
        [clue.reason for clue in list_sort(list({'weakness': -strength, 'reason': reason}) filter (strength > 0))]
            as reasons
    from parent_clues
    group by job_id, other_id
)
join parent_candidates using (job_id, other_id);
