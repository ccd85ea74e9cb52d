-- One row per run and setting that has more than one value among the runs.
create or replace view param_differences as
with newest as (
    select params.key, dumps.run, min(params.value) as value, bool_or(is_hyperparameter) as is_hyperparameter
    from stored_params as params
    join (select distinct run, lot from run_dumps join job_lots using (job)) as dumps using (lot)
    group by params.key, dumps.run
),

differing as (
    select "key"
    from newest
    group by "key"
    having min(value) <> max(value) and is_telling("key", min(value), bool_or(is_hyperparameter))
)

select "key", run, value from newest semi join differing using ("key");
