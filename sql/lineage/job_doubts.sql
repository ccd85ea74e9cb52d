-- One row per job that trained, with a `doubt` if its place on its curve rests on a guess.
create or replace temp table job_doubts as
with chosen as (
    select parents.job_id, strength, reasons, leaves_no_gap, other.last_step
    from parents
    join ordered_jobs as other on other.job_id = parents.other_id
    where rank = 1 and strength >= enough()
)

select
    job.job_id,
    case
        when counter = record_counter() then 'Its log gives no steps, so the x axis counts records.'
        when is_exported or (is_staged and stage_offset is not null) then null
        when stage_offset is not null
            then 'Its log counts from the start again, but its loss goes on, so its steps are drawn after its parent''s.'
        when not leaves_no_gap and not list_contains(chosen.reasons, 'it wrote the checkpoint that is loaded')
            then 'No log holds steps ' || (chosen.last_step + 1) || ' to ' || (first_step - 1)
                || ', so its parent is a guess.'
        when rival is not null then rival || ' fits as its parent nearly as well.'
        when chosen.strength < enough() + 3 then 'Little speaks for its parent but the steps.'
        when says_fresh and first_step - shift > 5 * job.stride
            then 'It says that it starts from scratch, yet its first step is ' || first_step || '.'
        when chosen.job_id is null and first_step > 5 * job.stride
            then 'It starts at step ' || first_step || ', and no log of the earlier steps was found.'
        -- Taking epochs that count from 0 to count from 1 shows as steps done again.
        when step_source = 'counted across epochs' and resume_step is null and chosen.last_step >= first_step
            then 'It names no step to resume from. If its epochs count from 0, it is drawn one epoch early.'
    end as doubt
from ordered_jobs as job
left join chosen using (job_id)
left join rivals using (job_id)
where is_trained;
