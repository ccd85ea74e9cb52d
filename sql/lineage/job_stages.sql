-- One row per job that may count its steps anew and yet follow the job before it, as the stages of a curriculum do.
-- Its `stage_offset` is how far that job had come, and its `shift` how much further on its own steps are drawn.
select true as is_needed from job_starts where is_staged
union all
select true from job_facts group by if(launch like 'offline-run-%', tracker_id, file_id::varchar) having count(*) > 1
limit 1;

create or replace temp table job_stages as
with jobs as (
    select
        job_starts.*, first_step, says_fresh, is_new_training, gauge, opening,
        -- Offline, W&B keeps a resumed run's id but counts its steps from 0.
        launch like 'offline-run-%' as is_offline,
        if(is_offline, tracker_id, file_id::varchar) as history,
        lag(if(is_trained, struct_pack(last_step, gauge, closing, history := history), null) ignore nulls)
            over (partition by family, if(is_offline and not is_staged, history, null) order by position) as before,
        first_value(opening ignore nulls) over (partition by history, family order by position) as first_opening
    from job_starts
    join job_facts using (job_id)
),

offsets as (
    select
        job_id, family, history, position, is_staged, starts_afresh,
        -- Some scripts resume their weights but not their counter. In one file, the loss shows it.
        gauge ilike '%loss%' and says_fresh is not true and is_new_training is not true and before.history = history
        and before.gauge = gauge and opening between 0.7 * before.closing and 1.15 * before.closing
        and first_opening > if(is_offline, 1, 1.5) * opening and opening > 0 as only_counts_anew,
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
        count(*) filter (starts_afresh and stage_offset is null) over (partition by history order by position)
            as fresh_starts
    from offsets
)
window stages as (partition by family, if(is_staged, null, (history, fresh_starts)) order by position)
qualify shift is not null;
