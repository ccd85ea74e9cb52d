-- One row per node on which jobs keep dying, of whatever runs, with under a week between one death and the next.
-- It stands with the run that lost a job there last.
create table node_alerts (
    run varchar, job varchar, kind varchar, step bigint, message varchar, key varchar, happened_at double
);

delete from node_alerts where exists (from reshaped_runs);

select true as is_needed from job_endings where node is not null limit 1;

insert into node_alerts by name
with deaths as (
    select
        run, job, job_key, node, last_step, last_activity,
        job_title(slurm_id, file, attempt) as title,
        cause in ('gpu', 'network') or ending = 'node_failure' as is_hardware,
        coalesce(last_activity - lag(last_activity) over (partition by node order by last_activity, job) > 7 * 86400, true)
            as is_first
    from job_endings
    join filed_jobs using (run, job)
    -- The program's own faults go with it to any node.
    where node is not null and (is_symptom or cause is null or cause in ('gpu', 'network', 'signal', 'hang'))
)

select
    arg_max(run, (last_activity, job)) as run,
    arg_max(job, (last_activity, job)) as job,
    'bad_node' as kind,
    arg_max_null(last_step, (last_activity, job)) as step,
    count(*) || ' jobs died on ' || node || ' (' || array_to_string(list(title[5:] order by last_activity, job)[-8:], ', ')
    || '). To avoid it: --exclude=' || node as message,
    concat_ws(':', 'bad_node', node, arg_min(job_key, (last_activity, job))) as key,
    max(last_activity) as happened_at
from (select *, count(*) filter (is_first) over (partition by node order by last_activity, job) as episode from deaths)
group by node, episode
having count(*) >= 3 or count(*) filter (is_hardware) >= 2;
