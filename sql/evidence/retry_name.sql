-- Two jobs that carry one checkpoint on under different names are two arms.
insert into retry_clues
select job_id, other_id, -20, reason
from (
    select
        job.job_id, other.job_id as other_id,
        case
            when job.given_name <> other.given_name then 'it has its own name in the tracker'
            when job.tracker_id = other.tracker_id then null
            when nullif(job.kin_name, '') <> nullif(other.kin_name, '')
                or (job.kin <> other.kin and job.is_generic and other.is_generic and job.job_name = other.job_name)
                then 'it has a name of its own'
            -- Jobs with no name may have met by their steps alone. That is too little to retire more than one.
            when job.job_name is null and other_chain.last_step > other.last_step
                and not list_has_any(job.sought_places, other.sought_places)
                then 'only steps tie it to the jobs that it would retire'
        end as reason
    from retry_pairs
    where are_siblings and job.family <> other.family
)
where reason is not null;
