-- One row per job of a reshaped run: what its files say of its start and end. Of several crashes, `sign` is the one
-- that explains most.
create or replace temp table job_signs as
select
    job,
    arg_max(
        {'ending': ending, 'evidence': evidence, 'cause': ending_cause, 'node': ending_node, 'rank': ending_rank},
        (coalesce(list_position(['symptom', 'error', 'cause'], ending_rank), 2), evidence = logged_evidence, part_id)
    ) filter (evidence = logged_evidence or (is_crash(ending, null) and is_crash(logged_ending, null))) as sign,
    min(ending_node) filter (is_crash(ending, null)) as named_node,
    max(parts.ended_at) as ended_at,
    max(resume_step) filter (kind = 'console') as said_step
from (select job, logged_ending, logged_evidence from changed_jobs semi join reshaped_runs using (run))
join job_lots using (job)
join lots using (lot)
join parts using (part_id)
group by job;
