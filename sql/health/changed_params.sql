-- One row per job and setting that differs from the job that it follows.
create table changed_params (run varchar, job varchar, key varchar, before varchar, after varchar);

delete from changed_params where run in (select run from reshaped_runs);

select true as is_needed from changed_dumps limit 1;

insert into changed_params by name
with dumpers as (select distinct run, job, parent, position from changed_dumps),

pairs as (
    select
        run, job,
        if(parent in (select job from dumpers), parent, lag(job) over (partition by run order by position)) as earlier
    from dumpers
),

sides as (
    select run, job, job as source, true as is_after from pairs where earlier is not null
    union all
    select run, job, earlier, false from pairs where earlier is not null
)

select
    sides.run, sides.job, key,
    min(value) filter (not is_after) as before,
    min(value) filter (is_after) as after
from sides
join changed_dumps on changed_dumps.job = sides.source
group by sides.run, sides.job, key
having before is distinct from after and bool_or(is_telling(key, value, is_hyperparameter))
    -- A later attempt in a log shows only some of its settings.
    and (after is not null or not regexp_matches(sides.job, '#\d+$'));
