-- Takes in the attempts that another cluster's Slurm saw end. There is no asking it from here.
insert into slurm_jobs by name
select * replace (false as is_own)
from other_slurm_jobs
anti join slurm_jobs using (slurm_id, submitted_at);
