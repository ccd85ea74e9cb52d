-- Two jobs that carry one checkpoint on under different names are two arms.
insert into retry_clues
select job.job_id, other.job_id, -20, 'it has a name of its own'
from retry_pairs
where
    are_siblings and job.family <> other.family
    and (nullif(job.kin_name, '') <> nullif(other.kin_name, '') or (job.kin <> other.kin and job.is_generic
        and other.is_generic and job.job_name = other.job_name));
