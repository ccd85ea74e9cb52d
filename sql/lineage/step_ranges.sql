-- One row per run and range of a track's own steps, from `lowest` to `highest`, with its status in that run.
create or replace temp table step_ranges as
with holdings as materialized (
    select
        job_id, part_id, track, job_tracks.counter, split, series, inexactness, seniority, is_side_file, is_averaged,
        has_duplicates, min_step, max_step, from_step, to_step,
        job_tracks.counter = coalesce(job.counter, '') as is_main,
        if(is_main, job.shift, 0) as shift,
        -- The main counter's first step stands for the job; any other counter goes by its own.
        if(is_main, job.first_step, job_tracks.first_step) as takes_over_at,
        job.last_step as job_last_step,
        job.cut, job.says_resumed, job.is_trained,
        run_positions.run as own_run
    from job_tracks
    join ordered_jobs as job using (job_id)
    join run_positions using (job_id)
    where not is_stray
),

inherited as (
    select
        holdings.*,
        run,
        depth,
        -- A child's validation at the resume step counts. An orphan keeps whatever history its files hold.
        if(is_main and (depth > 1 or not is_side_file and says_resumed), greatest(from_step, cut - shift), from_step)
            as floor,
        case
            when not is_main then min(takes_over_at) over later_tracks - 1
            when settings.overlap = 'ancestry' then current_jobs.kept - shift
            else min(takes_over_at) over descendants - 1 - shift
        end as kept,
        if(is_main and settings.overlap = 'latest-wins', max(job_last_step) over descendants - shift, null)
            as redone_to
    from current_jobs
    join holdings using (job_id)
    cross join settings
    window
        later_tracks as (
            partition by run, counter, is_side_file, split, series
            order by depth range between 1 following and unbounded following
        ),
        descendants as (partition by run, is_main order by depth range between 1 following and unbounded following)
),

ranges as (
    select
        *,
        unnest([
            {'status': 'current', 'lowest': floor, 'highest': least(to_step, kept)},
            case when redone_to is not null then ('current', greatest(floor, redone_to + 1, kept + 1), to_step) end,
            -- A span with no rows would still have its lots scanned.
            case when own_run = run and kept < coalesce(max_step, no_ceiling())
                then ('abandoned', greatest(floor, kept + 1), least(to_step, redone_to)) end
        ], recursive := true)
    from inherited
    union all by name
    select
        holdings.*, own_run as run, if(is_trained, 'retired', 'abandoned') as status,
        from_step as lowest, to_step as highest
    from holdings
    anti join current_jobs on current_jobs.run = own_run and current_jobs.job_id = holdings.job_id
)

from ranges where lowest <= highest;
