-- One row per changed run that has done more than log another step. Planning a query costs more than running
-- it, so what goes by a run's jobs and seams is left alone while its newest job simply trains on.
create or replace temp table reshaped_runs as
with jobs as (
    select
        *,
        is_tip and logged_ending is null and last_step is not null as is_training,
        (last_step - first_step) // greatest(step_interval, 1) as intervals
    from changed_jobs
),

ingredients as (
    select
        run,
        hash(
            job, job_key, files, position, parent, resumed_at, retired, is_tip, is_superseded, first_step,
            is_far_ahead, started_at, logged_ending, logged_evidence, last_step + step_interval < total_steps,
            -- A seam is audited again after each of the first steps, and then whenever they have doubled.
            if(is_training and intervals > 8, -floor(log2(greatest(intervals, 1))), intervals),
            if(is_training, null, last_activity)
        ) as digest
    from jobs
    union all
    select run, hash(lot) from job_lots join jobs using (job) where not is_provisional
    union all
    select run, hash(role, metric) from run_roles semi join jobs using (run)
),

shapes as (
    select run, hash(sum(digest), (select value from meta where key = 'derived_from')) as shape
    from ingredients
    group by run
)

select run, shapes.shape
from changed_runs
left join shapes using (run)
left join run_shapes using (run)
where shapes.shape is distinct from run_shapes.shape;
