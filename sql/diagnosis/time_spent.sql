-- One row per job and phase, in the order in which they happened. A run's rows add up to its wall time.
create or replace view time_spent as
with known as (
    select
        run, job, "position", trained_from, trained_until, step_interval, first_step, last_step,
        coalesce(steps_lost, 0) as steps_lost,
        coalesce((trained_until - trained_from) / nullif(last_step - first_step, 0), 0) as pace,
        last_step is not null and trained_until is null as is_untimed,
        -- Where steps have no times, the log's first may be that of its end.
        least(allocated_at, trained_from, case when not is_untimed or started_at < ended_at is not false then started_at end)
            as began,
        coalesce(held_until > epoch_now() and stalls_at < epoch_now(), false) as is_hanging,
        has_hung or is_hanging as is_hung,
        case when is_hanging then epoch_now() when not may_be_open then ended_at end as ended,
        allocated_at is not null as is_start_sure
    from stitched_jobs
    join job_outcomes using (run, job)
    left join job_losses using (run, job)
),

bounded as (
    select
        *,
        case
            when ended is not null
                then greatest(began, trained_until, least(ended, lead(began) over (partition by run order by "position")))
            when not is_untimed then greatest(began, trained_until)
        end as until
    from known
),

marked as (
    select
        *,
        max(coalesce(until, began)) over (jobs rows between unbounded preceding and 1 preceding) as previous_end,
        case when lag(until is null) over jobs or (is_untimed and not is_start_sure) then 'unknown' else 'waiting' end
            as gap,
        case when trained_from is null then until else greatest(trained_from - pace * step_interval, began) end
            as training_from,
        -- Unless the job hung, the step that was under way at its end shares the fate of those before it.
        case when is_hung then coalesce(trained_until, until) else until end as hung_from,
        case
            when steps_lost = 0 then hung_from
            when steps_lost > last_step - first_step then training_from
            else trained_until - steps_lost * pace
        end as redone_from
    from bounded
    window jobs as (partition by run order by "position")
),

phases as (
    select
        run, job, "position", previous_end,
        case
            when began is null then ['unknown']
            when is_untimed then [gap, 'unknown']
            else [gap, 'startup', 'training', 'redone', 'hung']
        end as names,
        case
            when began is null then [previous_end, until]
            when is_untimed then [coalesce(previous_end, began), began, until]
            else [coalesce(previous_end, began), began, training_from, redone_from, hung_from, until]
        end as marks
    from marked
),

-- Jobs that ran at once must not count twice.
clipped as (
    select
        run, job, "position",
        names[place] as phase,
        case when marks[place] is not null then greatest(marks[place], previous_end) end as opens,
        case when marks[place + 1] is not null then greatest(marks[place + 1], previous_end) end as closes
    from phases, range(1, 6) as places (place)
),

summed as (
    select run, job, "position", phase, sum(closes - opens) as seconds, min(opens) as opens, max(closes) as closes
    from clipped
    where closes > opens or (phase = 'unknown' and closes - opens is null)
    group by all
),

-- Steps that have no times may have a known pace. That tells how long they took but not when, so they are put last.
paced as (
    select
        summed.*,
        last_step - first_step + step_interval as steps,
        least(steps * seconds_per_step, seconds) as trained,
        trained * least(steps_lost / steps, 1) as redone
    from summed
    join known using (run, job)
    join (select run, seconds_per_step from run_paces) using (run)
    where phase = 'unknown' and is_untimed and seconds_per_step > 0
),

split as (
    from summed anti join paced using (job, phase)
    union all
    select
        run, job, "position",
        unnest(['unknown', 'training', 'redone']),
        unnest([seconds - trained, trained - redone, redone]),
        unnest([opens, closes - trained, closes - redone]),
        unnest([closes - trained, closes - redone, closes])
    from paced
)

select run, job, phase, seconds / 3600 as hours, as_timestamp(opens) as began_at, as_timestamp(closes) as ended_at
from split
where seconds is distinct from 0
order by run, "position", list_position(['waiting', 'unknown', 'startup', 'training', 'redone', 'hung'], phase);
