-- One row per job and track of its parts. A side file on another scale than its job's gets a counter of its own,
-- so that it never sets or cuts the job's steps.
create or replace temp table job_tracks as
select
    job_parts.*,
    tracks.* exclude (part_id) replace (
        -- Numbered records only repeat what the leading file has with steps.
        is_stray or (tracks.counter = record_counter() and leader.counter = '' and part.is_log) is true as is_stray,
        if(
            is_side_file and counts_finer(part, leader)
            or is_side_file and tracks.counter = leader.counter and job_parts.host_id is not null
            and (job_parts.part_id, job_parts.host_id) not in (select (part_id, host_id) from value_matches)
            and not coalesce(part.opened_at = leader.opened_at or part.kind = leader.kind, false)
            and leader.records >= 8 and tracks.last_step > 20 * leader.last_step::double,
            coalesce(part.job_name, part.kind),
            tracks.counter
        ) as counter
    ),
    part.inexactness,
    part.seniority,
    part.is_of_one_process,
    if(part.kind = 'tensorboard' and tracks.counter = part.counter, part.first_steps[1], null) as events_from,
    if(job_parts.part_id <> job_id and part.split not like 'train%', part.split, null) as split
from job_parts
join tracks using (part_id)
join scoped_parts as part using (part_id)
join scoped_parts as leader on leader.part_id = job_parts.job_id;
