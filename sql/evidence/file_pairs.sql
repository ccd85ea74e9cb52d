-- One row per two nearby parts, with how their values compare. The `file_*` clues read it.
select true as is_needed from nearby_parts limit 1;

create or replace temp table file_pairs as
select
    part,
    host,
    matches.* exclude (part_id, host_id),
    overlap(part.first_step, part.last_step, host.first_step, host.last_step) as step_overlap,
    overlap(part.first_time, part.last_time, host.first_time, host.last_time) as time_overlap,
    counts_finer(part, host) is true as is_finer,
    -- Two writers of one kind that log the same thing are two jobs, unless their values show otherwise.
    coalesce(
        part.kind = host.kind and part.split is not distinct from host.split and common_keys(part, host) > 0.5
        -- `scores.jsonl` picks a few of the keys of `metrics.jsonl`.
        and (
            part.is_log or part.job_name = host.job_name
            or 3 * least(len(part.metrics), len(host.metrics)) > greatest(len(part.metrics), len(host.metrics))
        ),
        false
    ) as are_alike
from nearby_parts
left join value_matches as matches on matches.part_id = part.part_id and matches.host_id = host.part_id;
