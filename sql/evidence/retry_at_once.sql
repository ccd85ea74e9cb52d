-- A retry starts when the job before it has stopped.
insert into retry_clues
select job.job_id, other.job_id, -20, 'it trained at the same time as another chain'
from retry_pairs
where trained_at_once(other, job) or trained_at_once(other_chain, chain) and len([
    theirs for theirs in other_chain.times
    if len([ours for ours in chain.times if trained_at_once(theirs, ours) and trained_at_once(ours, theirs)]) > 0
]) > 0
union all
-- Seeds that were submitted together end alike, whereas a retry would resume or get more time.
select job.job_id, other.job_id, -20, 'Slurm stopped both at about the same step'
from retry_pairs
where
    not are_siblings and job.experiment = other.experiment and job.slurm_id <> other.slurm_id
    and job.last_step = chain.last_step and other.last_step = other_chain.last_step
    and job.last_step >= 20 * job.stride and job.last_step / other.last_step between 0.8 and 1.25
    and job.ending.kind = other.ending.kind and (
        job.ending.kind = 'time_limit'
        or nullif(regexp_extract(job.ending.evidence, 'CANCELLED AT \S{16}'), '')
        = regexp_extract(other.ending.evidence, 'CANCELLED AT \S{16}')
    );
