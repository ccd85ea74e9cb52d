-- One row per job that may count its steps anew and yet follow the job before it, as the stages of a curriculum do.
-- Its `stage_offset` is how far that job had come, and its `shift` how much further on its own steps are drawn.
select true as is_needed from job_starts where is_staged
union all
select true from job_facts group by file_id having count(*) > 1
limit 1;

create or replace temp table job_stages as
with jobs as (
    select
        job_starts.*, file_id, first_step, says_fresh, is_new_training, gauge, opening,
        lag(if(is_trained, struct_pack(last_step, file_id, gauge, closing), null) ignore nulls)
            over (partition by family order by position) as before,
        first_value(opening) over (partition by file_id, family order by position) as first_opening
    from job_starts
    join job_facts using (job_id)
),

offsets as (
    select
        job_id, family, file_id, position, is_staged, starts_afresh,
        -- Some scripts resume their weights but not their counter. In one file, the loss shows it.
        gauge ilike '%loss%' and says_fresh is not true and is_new_training is not true and before.file_id = file_id
        and before.gauge = gauge and opening between 0.7 * before.closing and 1.15 * before.closing
        and first_opening > 1.5 * opening and opening > 0 as only_counts_anew,
        case when (is_staged or only_counts_anew) and is_trained and starts_afresh then
            before.last_step + (first_step = 0)::int
        end as stage_offset
    from jobs
)

select
    job_id, stage_offset,
    (sum(stage_offset) over stages)::bigint as shift
from (
    select
        *,
        count(*) filter (starts_afresh and stage_offset is null) over (partition by file_id order by position)
            as fresh_starts
    from offsets
)
window stages as (partition by family, if(is_staged, null, (file_id, fresh_starts)) order by position)
qualify shift is not null;
