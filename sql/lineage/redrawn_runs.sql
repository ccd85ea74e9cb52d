-- One row per run that is now made of other steps, or of other parts, from `redrawn_from` on. Most news of a job, such
-- as its ending, redraws nothing, and a resume only the steps from its checkpoint on.
select true as is_needed from restitched_runs limit 1;

create or replace temp table redrawn_runs as
select run, min(step) as redrawn_from
from (
    select run, step
    from (from new_edges union all from span_edges where run in (from restitched_runs))
    group by run, step, digest
    having count(*) = 1
)
group by run;
