-- The warning and error lines of each run's current series, by kind, for `site/scripts/maths/moves.js`.
select run, min(example) as example, list([events.step, events.last_step, count] order by events.step, job) as counts
from log_events as events
join stitched_jobs as jobs using (run, job)
left join job_losses using (run, job)
where run in ({runs}) and not retired and coalesce(events.step <= jobs.last_step - steps_lost, true)
group by run, kind
order by run, kind;
