-- A retry trains the same thing. In a new root it may mend a hyper-parameter.
insert into retry_clues
select job_id, other_id, -20, reason
from (
    select
        job.job_id, other.job_id as other_id,
        case
            when job.seed <> other.seed or job.replica <> other.replica then 'it has another seed'
            when len(differing(job.subject, other.subject)) > 0
                then 'it has another ' || differing(job.subject, other.subject)[1]
            when are_siblings or was_false_start then null
            when job.total_steps <> other.total_steps then 'it has another total of steps'
            when job.experiment <> other.experiment then null
            when job.hyperparameters <> other.hyperparameters
                -- Slurm runs the same script again. One that goes on to another training may have changed its banner.
                and (repeats_settings(job, other) and other.ending.kind in ('time_limit', 'preempted', 'requeued'))
                    is not true
                then 'it has other hyper-parameters'
            when job.file_id <> other.file_id and job.first_step <> other.first_step
                and greatest(job.stride, other.stride) > 1.5 * least(job.stride, other.stride)
                then 'it logs at another interval'
            when len(differing(job.outputs, other.outputs)) > 0 then 'it has another output folder'
        end as reason
    from retry_pairs
)
where reason is not null;
