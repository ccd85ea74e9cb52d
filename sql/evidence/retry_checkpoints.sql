-- Only in another root does a folder's `_N` count relaunches.
insert into retry_clues
select job.job_id, other.job_id, -20, 'its checkpoints lie elsewhere'
from retry_pairs
where not are_siblings and if(
    job.experiment = other.experiment,
    are_unrelated(chain.own_folders, other_chain.own_folders),
    are_unrelated(chain.folder_kin, other_chain.folder_kin)
);
