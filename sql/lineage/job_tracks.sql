-- One row per job and track of its parts.
create or replace temp table job_tracks as
select
    job_parts.*,
    tracks.* exclude (part_id),
    part.inexactness,
    part.seniority,
    part.is_of_one_process,
    if(part.kind = 'tensorboard' and tracks.counter = part.counter, part.first_steps[1], null) as events_from,
    if(job_parts.part_id <> job_id and part.split not like 'train%', part.split, null) as split
from job_parts
join tracks using (part_id)
join scoped_parts as part using (part_id);
