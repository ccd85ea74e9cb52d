-- One row per run that a job in the queue will carry on. Names are not unique, so each job goes to one run.
create or replace temp table slurm_successors as
with coming as (
    select *, list_transform(regexp_extract_all(dependency, ':[\d_]+'), lambda id: id[2:]) as follows
    from slurm_reported
    where
        stdout is not null
        and (
            slurm_is_waiting(state)
            -- It has started, but its log has not been found yet.
            or (slurm_is_running(state) and started_at > $at - 900
                and not exists (from stitched_jobs where slurm_id in (slurm_reported.slurm_id, raw_id)))
        )
),

candidates as (
    select
        coming.slurm_id,
        runs.run,
        runs.last_activity,
        runs.slurm_id = coming.slurm_id or runs.slurm_id = coming.raw_id as is_same_id,
        list_contains(coming.follows, runs.slurm_id) as is_dependent,
        coalesce(runs.work_dir = coming.work_dir, is_within(runs.root, coming.work_dir)) as is_same_place,
        starts_with(coming.stdout, runs.root || '/') as is_same_root,
        runs.is_generic,
        coming.name in ('wrap', 'sbatch', 'bash', 'interactive') as is_unnamed
    from coming
    join run_outcomes as runs
        on split_part(coming.slurm_id, '_', 2) = split_part(runs.slurm_id, '_', 2)
        and (
            coming.name = runs.slurm_name
            or runs.file = slurm_log_path(coming.stdout, coming.slurm_id, coming.raw_id, coming.name)
        )
),

assigned as (
    select arg_max(run, (is_same_id, is_dependent, is_same_root, is_same_place, last_activity)) as run
    from candidates
    where
        is_same_id or is_dependent
        or (not is_unnamed and is_same_root)
        or (not is_unnamed and last_activity > $at - 7 * 86400 and (is_same_place or not is_generic))
    group by slurm_id
)

select distinct run, $at as seen_at from assigned;
