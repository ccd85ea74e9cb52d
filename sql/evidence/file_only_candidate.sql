-- With no values to compare, a file with an everyday name is still a job's if there is no other it could be.
-- So is a table of steps beside a log of epochs, whatever their names.
insert into file_clues (part_id, host_id, strength, reason)
with candidates as (
    select
        *,
        -- A log may have been saved twice.
        count(distinct if(is_finer, hash(host.opening, host.closing), host.part_id)) over (partition by part.part_id)
            as hosts,
        count(distinct coalesce(host.job_name, host.path)) over (partition by part.part_id) as host_names,
        count(*) over (partition by host.part_id, part.kind, if(part.is_generic, part.job_name, null)) as namesakes,
        count(*) filter (step_overlap > 0.5) over (partition by part.part_id) = 1
        and count(*) filter (step_overlap > 0.5) over (partition by host.part_id, part.kind, part.job_name) = 1
        and step_overlap > 0.5 and host_names = 1 as alone_has_its_steps
    from file_pairs
    where
        part.place = host.place and not part.is_log and (part.is_generic or is_finer) and not are_alike
        and host.first_step is not null and host.declared is null and (host.is_log or host.is_generic)
        and part.part_id not in (select part.part_id from file_pairs where agreeing_steps is not null)
    qualify dense_rank() over (partition by part.part_id order by not host.is_log) = 1
)

select
    part.part_id, host.part_id, enough() + time_overlap,
    if(time_overlap > 0.5, 'it was written at the same time', 'no other job could have written it')
from candidates
where
    (hosts = 1 and namesakes = 1)
    or part.is_generic
    and (time_overlap > 0.5 or alone_has_its_steps or (part.counter <> '' and host_names = 1 and host.is_log))
qualify row_number() over (
    partition by part.part_id
    order by
        time_overlap desc, alone_has_its_steps desc,
        (host.started_at, try_cast(host.slurm_id as bigint), host.seniority) desc
) = 1;
