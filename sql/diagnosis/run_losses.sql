-- One row per run that has lost steps or hung. `hours_lost` is null where steps were lost at an unknown pace.
create or replace view run_losses as
select
    run,
    sum(steps_lost)::bigint as steps_redone,
    coalesce(sum(hours_redone) + sum(hours_hung), sum(hours_redone), sum(hours_hung)) as hours_lost
from job_losses
group by run;
