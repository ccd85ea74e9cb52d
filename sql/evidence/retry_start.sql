-- Both start from the same state.
insert into retry_clues
select
    job.job_id, other.job_id, enough(),
    if(are_siblings, 'they carry on the same job', 'they have the same name, and nothing tells them apart')
from retry_pairs;
