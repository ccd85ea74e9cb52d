-- One row per run and `key` that a user's query returns: its earliest row. The latest 20 of a run are kept.
create or replace temp table found_alerts as
with firsts as (
    select
        run::varchar as run,
        "key"::varchar as occurrence,
        min(step::bigint) as first_step,
        arg_min(message::varchar, (step::bigint, message::varchar)) as message
    from ({rows})
    group by all
),

-- A run's first job outlasts a change in the run's name.
first_jobs as (select run, arg_min(job_key, position) as job_key from filed_jobs group by run),

keyed as (
    select *, concat_ws(':', {kind}, job_key, occurrence) as "key"
    from firsts
    join first_jobs using (run)
    qualify row_number() over (partition by run order by first_step desc, occurrence desc) <= 20
)

select
    'config' as source,
    keyed.run,
    {kind} as kind,
    first_step as step,
    left(coalesce(keyed.message, {kind} || coalesce(' at step ' || first_step, '') || '.'), 500) as message,
    keyed.key,
    coalesce(old.happened_at, epoch_now()) as happened_at
from keyed
left join raised_alerts as old on old.key = keyed.key and old.run = keyed.run;
