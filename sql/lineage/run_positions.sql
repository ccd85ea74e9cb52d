-- One row per job: its run and its place there. The ancestry of a run's tip is its current series.
create or replace temp table run_positions as
with ordered as materialized (
    select job_id, circle, position, parent, depth, is_pinned, is_trained, has_points from order_of(run_members)
),

placed as (
    select
        job.*,
        -- Where mtimes put a child before its parent, the steps give the order.
        bool_or(parent.position > job.position) over (partition by job.circle) as is_misordered,
        job.job_id in (select parent from ordered where is_trained and parent is not null and circle = job.circle)
            as has_child
    from ordered as job
    left join ordered as parent on parent.job_id = job.parent and parent.circle = job.circle
)

select
    job_id,
    circle as run,
    is_pinned,
    row_number() over (partition by circle order by if(is_misordered, depth, null), placed.position) as position,
    -- A run in which no job trained shows its newest evaluation.
    row_number() over (
        partition by circle
        order by is_trained desc, has_points desc, is_pinned desc, has_child, placed.position desc
    ) = 1 as is_tip
from placed;
