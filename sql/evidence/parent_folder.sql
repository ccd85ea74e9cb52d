-- A relaunch may number or date the experiment's folder.
insert into parent_clues
select
    job.job_id, other.job_id,
    if(job.place = other.place, 4, 2),
    if(job.place = other.place, 'they are in one experiment', 'the folder is a relaunch of its folder')
from parent_pairs
where job.kin = other.kin;
