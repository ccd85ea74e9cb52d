-- One program logs the same keys in every job.
insert into parent_clues
select
    job.job_id, other.job_id,
    case when common_keys(job, other) > 0.5 then 2 when is_surely_named then -2 else -8 end,
    if(common_keys(job, other) > 0.5, 'they log the same keys', 'they log other keys')
from parent_pairs
where job.is_trained;
