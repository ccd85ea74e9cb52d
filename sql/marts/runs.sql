-- One row per run.
create or replace view runs as
with summary as (
    select
        run,
        count(*) as jobs,
        count(*) filter (retired) as retired_jobs,
        list(root order by "position") as job_roots,
        min(first_step) filter (not retired) as first_step,
        max(last_activity) as last_activity,
        string_agg(job || ': ' || doubt, ' ' order by "position") filter (not retired) as doubt
    from stitched_jobs
    group by run
),

configured as (
    select
        run,
        arg_max(label, priority) as label,
        arg_max(color, priority) as color,
        arg_max(seed_group, priority) as seed_group,
        arg_max(hidden, priority) as hidden,
        list_sort(list_distinct(flatten(list(tags)))) as tags,
        arg_max(note, priority) as note
    from run_entries
    group by run
),

tips as (select run, last_step, total_steps, step_source, run_kind, project from stitched_jobs where is_tip)

select
    summary.run,
    coalesce(configured.label, summary.run) as label,
    run_states.state,
    tips.last_step,
    summary.first_step,
    tips.total_steps,
    as_timestamp(summary.last_activity) as last_activity,
    run_paces.seconds_per_step,
    case
        when state = 'running' and tips.total_steps >= tips.last_step
            then (tips.total_steps - tips.last_step) * run_paces.seconds_per_step
    end as eta_seconds,
    summary.jobs,
    summary.retired_jobs,
    list_filter(job_roots, lambda root, i: list_position(job_roots, root) = i) as roots,
    configured.color,
    coalesce(
        configured.seed_group,
        nullif(regexp_extract(summary.run, settings.group_pattern, 1), ''),
        nullif(regexp_extract(summary.run, settings.group_pattern), ''),
        case
            when regexp_full_match(summary.run, '(?i)(seed|fold)[-_=]?\d+') then tips.project
            when not regexp_matches(summary.run, '(?i)^(seed|fold)[-_=]?\d+@') then nullif(
                trim(regexp_replace(summary.run, '(?i)(^|[-_./])(seed|fold)[-_=]?\d+', ''), '-_./'), summary.run
            )
        end
    ) as seed_group,
    tips.step_source,
    summary.doubt,
    run_states.gpu_hours,
    coalesce(losses.steps_redone, 0) as steps_redone,
    case when losses.run is not null then losses.hours_lost else 0 end as hours_lost,
    tips.run_kind as kind,
    tips.project,
    coalesce(configured.hidden, false) as hidden,
    coalesce(configured.tags, []) as tags,
    configured.note
from summary
join tips using (run)
join run_states using (run)
left join run_paces using (run)
left join run_losses as losses using (run)
left join configured using (run)
cross join settings;
