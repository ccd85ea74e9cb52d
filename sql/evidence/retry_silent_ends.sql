-- Slurm notes it when it kills a job. So a long log with no such note shows a script that ends in silence, unless
-- the script states a total or says when it is done. A log that is appended to notes nothing either way, so a long
-- attempt in it stays until a later one has gone further.
insert into retry_clues
select job.job_id, other.job_id, -20, 'the job before it ran long, and shows no sign of dying'
from (select *, max(chain.last_step) over (partition by other.job_id, job.file_id) as furthest from retry_pairs)
where
    not are_siblings and other.total_steps is null and not chain.is_completed
    and if(
        job.file_id = other.file_id and job.generation = other.generation,
        job.is_training and not other_chain.tells_ending and furthest <= outgrown_after,
        not other_chain.has_ending and other.slurm_id <> job.slurm_id and job.experiment = other.experiment
    )
    and other_chain.last_step >= other.stride * case
        when other.step_source = 'epoch' then 10
        when chain.last_step = other_chain.last_step then 20
        else 100
    end;
