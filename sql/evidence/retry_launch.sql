-- A new launch folder, dated file or tracker run is as likely a new experiment.
insert into retry_clues
select job_id, other_id, -20, reason
from (
    select
        job.job_id, other.job_id as other_id,
        case
            -- A Slurm job that is submitted again gets a new run id too, so one that died is still retried.
            when job.tracker_id <> other.tracker_id
                and (job.slurm_id is null or job.is_generic or not other_chain.has_ending)
                then 'it has its own run id in the tracker'
            when job.given_name <> other.given_name and job.experiment = other.experiment
                then 'it has its own name in the tracker'
            when job.is_new_training then 'it is another training in the same file'
            when job.file_id = other.file_id then null
            when job.launch <> other.launch and job.has_own_launch then 'it has a launch folder of its own'
            when job.date <> other.date and job.has_own_launch then 'its file is dated, and it resumes nothing'
            when job.process <> other.process and job.twin_key = other.twin_key then 'it is of another rank'
        end as reason
    from retry_pairs
    where not are_siblings
)
where reason is not null;
