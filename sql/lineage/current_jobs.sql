-- One row per run and job on its current series, with the last step that is `kept` of it.
-- A fork's series holds jobs of another run.
create or replace temp table current_jobs as
select
    run, job_id, depth,
    coalesce(
        min(cut) over (partition by run order by depth rows between 1 following and unbounded following), no_ceiling()
    ) as kept
from (
    select run, unnest(line) as job_id, generate_subscripts(line, 1) as depth
    from run_positions
    join ancestries using (job_id)
    where is_tip
)
join ordered_jobs using (job_id);
