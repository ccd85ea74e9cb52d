-- One row per save, with the evaluation score at its step. The best is that of the run's current series.
create or replace view checkpoints as
with scores as (
    select run, job, step, avg(value) as score
    from spanned_points
    semi join (from run_roles where role = 'eval_score') using (run, metric)
    where isfinite(value)
    group by run, job, step
),

saves as (
    select
        run, job, step, path, is_on_disk,
        not retired and coalesce(step <= last_step - steps_lost, true) as is_current,
        -- A job that resumes often evaluates its parent's checkpoint first.
        coalesce(own.score, (
            select avg(score) from scores join stitched_jobs as child using (run, job)
            where child.parent = saved.job and child.resumed_at = saved.step and scores.step = saved.step
        )) as score
    from saved_checkpoints as saved
    join stitched_jobs using (job)
    left join job_losses using (run, job)
    left join scores as own using (run, job, step)
)

select
    *,
    is_current and score is not null
    and row_number() over (partition by run order by is_current desc, score desc nulls last, step) = 1 as is_best
from saves;
