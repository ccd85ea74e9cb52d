-- One row per two parts that could be of one job: the junior `part`, and its possible `host`.
select true as is_needed
from shared_ties
group by tie
having bool_or(is_seeker) and min(twin_key) < max(twin_key)
limit 1;

create or replace temp table nearby_parts as
with tied as materialized (
    select
        shared_ties.*, file_id, seniority, is_log, slurm_id, launch_series, launch || date as launch,
        hash(place) as place, last_step, first_time, mtime, opening, opened_at,
        if(gauge is null, null, hash(gauge, first_steps[:3])) as opening_steps
    from shared_ties
    join scoped_parts using (part_id)
),

found as (
    select
        seeker.part_id as seeker,
        other.part_id as other,
        seeker.seniority > other.seniority as is_junior,
        -- A sure tie first, then the times, the steps and the mtimes.
        1e12 * (seeker.tie_kind in ('folder', 'tracker'))::int + 1e11 * (seeker.place <> other.place)::int
        + 1e4 * least(abs(seeker.first_time - other.first_time), 1e6)
        + 1e2 * ln(1 + coalesce(abs(seeker.last_step::double - other.last_step), 0))
        + ln(1 + abs(seeker.mtime - other.mtime)) as distance
    from (from tied where is_seeker) as seeker
    join tied as other using (tie)
    where
        other.is_offer and seeker.file_id <> other.file_id and seeker.twin_key <> other.twin_key
        and (seeker.tie_kind <> 'name' or other.is_log)
        and coalesce(seeker.slurm_id = other.slurm_id, true)
        -- In another folder, only equal values can show that a file is a job's.
        and (
            seeker.place = other.place or seeker.tie_kind = 'id'
            or seeker.opened_at is not null and other.opened_at is not null
            or (seeker.opening_steps = other.opening_steps) is not true
            or abs(seeker.opening - other.opening) <= 0.01 * abs(other.opening) + 0.051
        )
        -- Two launches of one kind are two jobs, even with equal values.
        and (
            (seeker.launch_series = other.launch_series) is not true
            or starts_with(seeker.launch, other.launch) or starts_with(other.launch, seeker.launch)
        )
),

nearest as (
    select distinct if(is_junior, seeker, other) as part_id, if(is_junior, other, seeker) as host_id
    from found
    qualify
        row_number() over (partition by seeker order by distance) <= 24
        or row_number() over (partition by other order by distance) <= 16
)

select part, host
from nearest
join scoped_parts as part on part.part_id = nearest.part_id
join scoped_parts as host on host.part_id = nearest.host_id;
