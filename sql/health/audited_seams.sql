-- The resume audit: one row per job that resumed and trained.
create table audited_seams (
    run varchar,
    job varchar,
    parent varchar,
    step bigint,
    steps_redone bigint,
    hours_lost double,
    verdict varchar,
    detail varchar
);

delete from audited_seams
where run in (select run from reshaped_runs)
    and step >= (select settled_before from runs_to_examine where runs_to_examine.run = audited_seams.run);

insert into audited_seams by name
with findings as (
    select run, job, max(excess) as excess, arg_max(detail, (excess, detail)) as detail
    from (
        from seam_levels
        union all by name
        select *, 'infinity'::double as excess from seam_rates
        union all by name
        select
            run, job, 'infinity'::double as excess,
            'It resumes from step ' || said_step || ', yet its first step is ' || first_step || '.' as detail
        from changed_resumes
        where
            step_source <> record_counter()
            and (first_step < said_step / 2 - step_interval or first_step > 1.5 * said_step + 5 * step_interval)
    )
    group by run, job
)

select
    run, job, parent, resumes.step, steps_redone, detail,
    steps_redone * coalesce(resumes.pace, run_paces.seconds_per_step) / 3600 as hours_lost,
    case when excess > 1 then 'mismatch' when excess <= 1 then 'consistent' else 'unchecked' end as verdict
from changed_resumes as resumes
left join findings using (run, job)
left join run_paces using (run);
