-- One row per save, with the evaluation score at its step. The best is that of the run's current series.
create or replace view checkpoints as
with saves as (
    select
        run, job, step, path,
        -- What lies under a name that was used again is the later save. Some logs name only the folder of all saves.
        case
            when path is null or row_number() over (partition by run, path order by "position" desc, step desc) = 1
                or not regexp_matches(path, step || '|\.[a-z]+$') then is_on_disk
            when is_on_disk is not null then false
        end as is_on_disk,
        not retired and coalesce(step <= last_step - steps_lost, true) as is_current,
        -- A job that resumes often evaluates its parent's checkpoint first.
        coalesce(own.score, by_child.score) as score
    from saved_checkpoints as saved
    join stitched_jobs using (job)
    left join job_losses using (run, job)
    left join checkpoint_scores as own using (run, job, step)
    left join (
        select parent as job, step, avg(score) as score
        from checkpoint_scores
        join stitched_jobs using (run, job)
        where step = resumed_at
        group by parent, step
    ) as by_child using (job, step)
)

select
    *,
    is_current and score is not null
    and row_number() over (partition by run order by is_current desc, score desc nulls last, step) = 1 as is_best
from saves;
