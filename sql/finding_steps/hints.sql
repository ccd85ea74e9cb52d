-- One row per stepless part with new evidence: what its own file, its twin, nearby trainer states and
-- the other jobs of its chain say. With $unsettled_only, only parts that have found no steps of their own.
with placed as (
    select parts.*, root, job_name, twin_key,
        parts.part_id in (select id from changed_parts) as is_changed,
        row_number() over (partition by file_id order by generation desc, ordinal desc) as age
    from parts
    join part_places using (part_id)
),

stepless as (
    select
        *,
        part_id in (select part_id from tracks where step_source in (record_counter(), 'other job')) as is_unsettled
    from placed
    -- With some of its records lost, the others would be counted wrongly.
    where is_stepless and part_id not in (
        select part_id from lots join segment_contents on id = lot join segments using (file) where fault is not null
    )
),

with_twins as (
    select
        own.part_id,
        list(twin.part_id order by twin.part_id) as twins,
        bool_or(twin.is_changed) as is_changed,
        arg_max(twin.resume_step, twin.part_id = own.part_id) as resume_step,
        arg_max(twin.total_steps, twin.part_id = own.part_id) as total_steps,
        arg_max(twin.logging_steps, twin.part_id = own.part_id) as logging_steps,
        any_value(own.evidence) as last_words,
        arg_max(twin.progress, twin.part_id = own.part_id) as progress,
        coalesce(bool_or(twin.ending = 'completed'), false) as completed
    from stepless as own
    join placed as twin using (twin_key, age)
    where own.is_unsettled or not $unsettled_only
    group by own.part_id
),

-- Borrowed steps are not lent on, so no two jobs can vouch for each other.
with_siblings as (
    select
        own.part_id,
        bool_or(sibling.is_changed) as is_changed,
        arg_min(sibling.part_id, (abs(sibling.mtime - own.mtime), sibling.part_id), 4)
            filter (not sibling.is_unsettled and sibling.records > 1) as siblings
    from stepless as own
    join stepless as sibling using (root, job_name)
    where own.is_unsettled and sibling.part_id <> own.part_id
    group by own.part_id
),

nearby_states as (
    select own.part_id, state.part_id as state, state.is_changed
    from stepless as own
    join placed as state on state.kind = 'trainer_state' and state.records > 0 and (
        is_within(state.root, own.root) or list_contains([save.folder for save in own.saves], state.root || '/')
    )
    qualify row_number() over (partition by own.part_id order by abs(state.mtime - own.mtime), state.part_id) <= 32
)

select
    part_id, resume_step, total_steps, logging_steps, last_words, progress, completed, twins,
    coalesce(list(state order by state) filter (state is not null), []) as states,
    coalesce(any_value(siblings), []) as siblings,
    coalesce(bool_or(nearby_states.is_changed) or bool_or(with_siblings.is_changed), false) as has_other_news
from with_twins
left join with_siblings using (part_id)
left join nearby_states using (part_id)
group by part_id, resume_step, total_steps, logging_steps, last_words, progress, completed, twins, with_twins.is_changed
having with_twins.is_changed or bool_or(nearby_states.is_changed) or bool_or(with_siblings.is_changed);
