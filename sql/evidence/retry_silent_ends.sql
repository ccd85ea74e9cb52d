-- Slurm notes it when it kills a job. One log may lack the note. Several long ones, or two of one length, show a
-- script that ends in silence, unless it states a total or says when it is done.
insert into retry_clues
select job.job_id, other.job_id, -20, 'the jobs of this name end with no sign of dying'
from retry_pairs
where
    not are_siblings and not other_chain.has_ending and other.slurm_id <> job.slurm_id
    and job.experiment = other.experiment and other.total_steps is null and not chain.is_completed
    and other_chain.last_step >= if(chain.last_step = other_chain.last_step, 20, 100) * other.stride
qualify
    count(distinct other.job_id) over (partition by other.family, other.experiment) > 1
    or chain.last_step = other_chain.last_step;
