-- What else happened at each row of `targets` (run, step). That it happened at the same time is all that is known.
create or replace macro around_steps(targets, source) as table
with nearby_jobs as (
    select
        run, target.step as at_step, job, resumed_at, last_step,
        job_title(slurm_id, file, attempt) as title,
        not retired and first_step is not null
        and resumed_at between at_step - 10 * step_interval and at_step + 2 * step_interval as has_resumed,
        abs(last_step - at_step) <= 5 * step_interval as has_ended
    from (select distinct run, step from query_table(targets)) as target
    join stitched_jobs using (run)
),

findings as (
    select
        run, at_step, 'metric' as topic, metric as subject, at_step as step, score,
        '`' || metric || '` went from ' || as_rounded("before") || ' to ' || as_rounded("after") || '.' as text
    from moves_of(targets, source)
    where score >= 6

    union all by name

    select
        run, at_step, 'log' as topic, example as subject, step, count::double as score,
        case when count = 1 then 'A line' else count || ' lines' end
        || case when last_step > step then ' in steps ' || step || ' to ' || last_step else ' at step ' || step end
        || coalesce(', against ' || count_before || ' in all before', ', of a new kind') || ': ' || example as text
    from bursts_of(targets)

    union all by name

    select
        run, at_step, 'resume' as topic, job as subject, resumed_at as step,
        title || ' resumed from step ' || resumed_at || '.' as text
    from nearby_jobs
    where has_resumed

    union all by name

    select
        run, at_step, 'setting' as topic, "key" as subject, resumed_at as step,
        '`' || "key" || '` changed from ' || coalesce("before", 'unset') || ' to ' || coalesce("after", 'unset') || '.'
            as text
    from nearby_jobs
    join changed_params using (run, job)
    where has_resumed

    union all by name

    select
        run, at_step, 'ending' as topic, job as subject, last_step as step,
        title || ' failed after step ' || last_step || coalesce(': ' || evidence, '.') as text
    from nearby_jobs
    join job_endings using (run, job)
    where has_ended and is_crash(ending, slurm_state)
)

select
    run, at_step, topic, subject, step, text, score,
    row_number() over (partition by run, at_step, topic order by score desc, step, subject) as place
from findings
qualify place <= 10
order by run, at_step, list_position(['metric', 'log', 'resume', 'setting', 'ending'], topic), place;
