-- A retry starts when the job before it has stopped.
insert into retry_clues
select job.job_id, other.job_id, -20, 'it trained at the same time as another chain'
from retry_pairs
where trained_at_once(other, job) or trained_at_once(other_chain, chain) and len([
    theirs for theirs in other_chain.times
    if len([ours for ours in chain.times if trained_at_once(theirs, ours) and trained_at_once(ours, theirs)]) > 0
]) > 0;
