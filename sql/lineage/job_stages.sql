-- One row per job that may count its steps anew and yet follow the job before it, as the stages of a curriculum do.
-- Its `stage_offset` is how far that `stage_before` had come, and its `shift` how much further on its steps are drawn.
select true as is_needed
from job_starts
having bool_or(is_staged) or count(*) filter (is_trained and starts_afresh) > 1
limit 1;

create or replace temp table job_stages as
with described as (
    select
        job_id, position, is_staged, is_trained, starts_afresh, label, first_step, last_step, stride, says_fresh,
        says_resumed, is_new_training, gauge, opening, closing, noise, seed, subject, hyperparameters, trained_from,
        trained_until, ending.kind as ending, is_log and not has_own_launch as is_plain_log,
        says_resume and not is_staged as is_sequel,
        -- Offline, W&B keeps a resumed run's id but counts its steps from 0.
        launch like 'offline-run-%' as is_offline,
        if(is_offline, tracker_id, file_id::varchar) as history,
        case
            when is_staged then family
            when is_offline then hash(family, tracker_id)
            -- `resume.log` follows `train.log`.
            when bool_or(says_resume) over (partition by kin, kin_name) then hash(kin, kin_name, kind, replica)
            else family
        end as series
    from job_starts
    join job_facts using (job_id)
    join (select job_id, label, replica, has_own_launch, stride from named_jobs) using (job_id)
),

jobs as (
    select
        job_id, series, starts_afresh, is_staged, described as job,
        row_number() over in_turn as turn,
        lag(if(is_trained, described, null) ignore nulls) over in_turn as before,
        first_value(opening ignore nulls) over (partition by history, series order by position) as first_opening
    from described
    window in_turn as (partition by series order by is_sequel, label, position)
),

offsets as (
    select
        job_id, series, turn, is_staged, starts_afresh,
        -- Some scripts resume their weights but not their counter. In one file, the loss shows it.
        job.says_fresh is not true and job.is_new_training is not true and before.gauge = job.gauge and if(
            before.history = job.history,
            job.gauge ilike '%loss%' and job.opening between 0.7 * before.closing and 1.15 * before.closing
            and first_opening > if(job.is_offline, 1, 1.5) * job.opening and job.opening > 0,
            -- In a new file, better settings could give such a start too.
            progress_kept(before, job) between 0.8 and 1.2 and (
                job.is_sequel
                or (job.says_resumed and before.ending is distinct from 'completed')
                or (job.is_plain_log and before.ending in ('time_limit', 'preempted'))
            ) and (
                job.seed <> before.seed or len(differing(job.subject, before.subject)) > 0
                or (job.hyperparameters <> before.hyperparameters and not job.is_sequel)
                or before.trained_until > job.trained_from
            ) is not true
        ) as only_counts_anew,
        if((is_staged or only_counts_anew) and job.is_trained and starts_afresh, before.job_id, null) as stage_before,
        if(stage_before is null, null, before.last_step + (job.first_step = 0)::int) as stage_offset
    from jobs
)

select job_id, stage_before, stage_offset, (sum(stage_offset) over stages)::bigint as shift
from (
    select
        *,
        count(*) filter (starts_afresh and stage_offset is null) over (partition by series order by turn)
            as fresh_starts
    from offsets
)
window stages as (partition by series, if(is_staged, 0, fresh_starts) order by turn)
qualify shift is not null;
