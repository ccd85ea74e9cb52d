-- Fills `job_lots` and `spans`. Lineage is a step range per lot, so `curves` is one join over the points. (Rule 5.)
insert into job_lots by name
select
    names.job, named_parts.path as file, lots.lot, lots.is_provisional, tracks.track, tracks.counter,
    shares.from_step, shares.to_step
from shares
join names using (job_id)
join named_parts using (part_id)
join lots using (part_id)
left join tracks using (part_id);

insert into spans by name
with holdings as (
    select
        shares.*,
        tracks.* exclude (part_id),
        named_parts.roughness,
        tracks.counter = coalesce(job_facts.counter, '') as is_main,
        -- The main counter's first step stands for the job; any other counter goes by its own.
        if(is_main, job_facts.first_step, tracks.first_step) as takes_over_at,
        job_facts.last_step as job_last_step
    from shares
    join tracks using (part_id)
    join named_parts using (part_id)
    join job_facts using (job_id)
    where not tracks.is_stray
),

inherited as (
    select
        holdings.*,
        ancestry.run,
        ancestry.depth,
        memberships.run = ancestry.run as is_own,
        -- A child's validation at the resume step counts. An orphan keeps whatever history its files hold.
        if(is_main and (depth > 1 or not is_guest and memberships.reason = 'orphan' and job_facts.says_resumed),
            greatest(from_step, memberships.cut), from_step) as floor,
        case
            when not is_main then min(takes_over_at) over later_tracks - 1
            when settings.overlap = 'ancestry' then ancestry.kept
            else min(takes_over_at) over descendants - 1
        end as kept,
        if(is_main and settings.overlap = 'latest-wins', max(job_last_step) over descendants, null) as redone_to
    from ancestry
    join holdings using (job_id)
    join memberships using (job_id)
    join job_facts using (job_id)
    cross join settings
    window
        later_tracks as (
            partition by ancestry.run, holdings.counter, is_guest
            order by depth, part_id, track rows between 1 following and unbounded following
        ),
        descendants as (
            partition by ancestry.run, is_main order by depth range between 1 following and unbounded following
        )
),

ranges as (
    select *, 'current' as status, floor as lowest, least(to_step, kept) as highest
    from inherited
    union all by name
    select *, 'current' as status, greatest(floor, redone_to + 1, kept + 1) as lowest, to_step as highest
    from inherited
    where redone_to is not null
    union all by name
    select *, 'abandoned' as status, greatest(floor, kept + 1) as lowest, least(to_step, redone_to) as highest
    from inherited
    -- A span with no rows would still have its lots scanned.
    where is_own and kept < coalesce(max_step, no_ceiling())
    union all by name
    select
        holdings.*, memberships.run, if(memberships.is_trained, 'retired', 'abandoned') as status,
        from_step as lowest, to_step as highest
    from holdings
    join memberships using (job_id)
    anti join ancestry on ancestry.run = memberships.run and ancestry.job_id = holdings.job_id
),

ranked as (
    select
        *,
        dense_rank() over (partition by run order by not is_main, depth, roughness, part_id desc, track desc)
            as preference,
        -- Could two rows of this run claim one metric and step? If not, `curves` need not compare them.
        bool_or(
            status = 'current' and (
                has_duplicates or is_guest or part_id <> job_id or not is_main
                or (depth > 1 and min_step <= floor)
            )
        ) over (partition by run) as is_contested
    from ranges
    where lowest <= highest
)

select
    ranked.run, status, names.job, lots.lot, track, counter, lowest as from_step, highest as to_step, preference,
    is_averaged, is_contested
from ranked
join names using (job_id)
join lots using (part_id);
