-- A side file on another scale than its job's gets a counter of its own, so that it never sets or cuts the job's steps.
select true as is_needed from hosted_parts limit 1;

update job_tracks
set
    -- Numbered records only repeat what the leading file has with steps.
    is_stray = is_stray or (job_tracks.counter = record_counter() and leader.counter = '' and part.is_log) is true,
    counter = if(
        is_side_file and (
            counts_finer(part, leader)
            or job_tracks.counter = leader.counter
            and (job_tracks.part_id, host_id) not in (select (part_id, host_id) from value_matches)
            and not coalesce(part.opened_at = leader.opened_at or part.kind = leader.kind, false)
            and leader.records >= 8 and job_tracks.last_step > 20 * leader.last_step::double
        ),
        coalesce(part.job_name, part.kind),
        job_tracks.counter
    )
from (select part_id as hosted_id, job_id as leader_id from hosted_parts)
join scoped_parts as part on part.part_id = hosted_id
join scoped_parts as leader on leader.part_id = leader_id
where host_id is not null and job_tracks.part_id = hosted_id and job_id = leader_id;
