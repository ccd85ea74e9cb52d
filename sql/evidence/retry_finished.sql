-- Only an unfinished training is retried. Many logs never say that they finished, but their lengths show it.
insert into retry_clues
select job_id, other_id, -20, reason
from (
    select
        job.job_id, other.job_id as other_id,
        case
            -- W&B calls any clean exit finished, but a script that keeps the run id means one run.
            when are_siblings and job.tracker_id = other.tracker_id then null
            when other_chain.is_completed then 'the chain before it completed'
            when are_siblings then null
            when chain.is_completed and chain.last_step + job.stride < other_chain.last_step
                then 'it completed short of the chain before it'
            when job.slurm_id is null and chain.last_step >= 10 * job.stride and if(
                other_chain.tells_ending,
                -- What failed in both may have come after the training, as an evaluation does.
                other.ending.kind = 'traceback' and chain.tells_ending
                and abs(chain.last_step - other_chain.last_step) <= other_chain.last_step / 100,
                chain.last_step = other_chain.last_step
            ) then 'it ends at the same step as the chain before it'
            when job.file_id = other.file_id and not other_chain.tells_ending and chain.last_step <= outgrown_after
                and len(other.files) > 1 and len(job.files) > 1 and len(list_intersect(job.files, other.files)) = 1
                then 'each has files of its own, and nothing shows that the one before died'
            when other_chain.has_ending then null
            when not other.is_log and (chain.last_step <= outgrown_after or not job.is_ordered)
                then 'nothing shows that the chain before it died'
        end as reason
    from retry_pairs
)
where reason is not null;
