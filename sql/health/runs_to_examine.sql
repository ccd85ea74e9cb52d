-- One row per changed run whose values are due to be looked at. Planning those queries costs more than all else in an
-- update, so a long run that merely logs on waits for half a percent more steps, five minutes or a value that is not
-- finite; and a quick one for 32 steps or half a minute. Only its recent points are at hand then: what was found before
-- `settled_before` stands, and what is `remembered` takes the place of the older points.
create or replace temp table runs_to_examine as
select
    run, tip.last_step, tip.last_activity, step_interval, context_step,
    context_step is not null as is_partial,
    coalesce(context_step + 1600 * greatest(step_interval, 1), -1) as settled_before,
    if(is_partial, examined, null) as remembered
from changed_runs
left join (select run, last_step, last_activity, step_interval from changed_jobs where is_tip) as tip using (run)
left join examined_runs as examined using (run)
where
    run in (select run from reshaped_runs) or from_step is null
    or coalesce(
        tip.last_step - examined.last_step >= least(tip.last_step // 200, 100 * step_interval)
        and (tip.last_step - examined.last_step >= 32 * step_interval or tip.last_activity > examined.last_activity + 30),
        true
    )
    or tip.last_step < 400 * step_interval
    or tip.last_activity > examined.last_activity + 300
    or run in (
        select run from changed_metrics where not isfinite(last_value) and min_value is not null
        except select run from value_alerts where kind = 'non_finite' and resolution is null
    );
