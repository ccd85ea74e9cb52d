-- One row per file of rollouts.
create table rollout_lots (lot integer, run varchar, file varchar, retired boolean);

delete from rollout_lots where exists (from lineage_scope);

select true as is_needed from parts where kind = 'rollouts' limit 1;

-- Rollouts are the run's whose root or checkpoints are nearest to them, if that is one run.
insert into rollout_lots by name
with rollout_files as (
    select lots.lot, files.path, files.root
    from parts
    join files using (file_id)
    join lots using (part_id)
    where parts.kind = 'rollouts'
),

homes as (
    select distinct run, retired, last_step is not null as has_trained, unnest(homes) as home from stitched_jobs
),

nearest as (
    select roots.root, homes.run, coalesce(bool_and(homes.retired) filter (homes.has_trained), false) as retired
    from (select distinct root from rollout_files) as roots
    join homes on is_within(roots.root, homes.home) or folder_name(homes.home) = roots.root
    group by roots.root, homes.run, homes.home
    qualify rank() over (
        partition by roots.root
        order by
            abs(len(homes.home) - len(roots.root)),
            contains(roots.root || '/', '/' || base_name(homes.run) || '/') desc
    ) = 1
),

owners as (
    select root, min(run) as run, bool_and(retired) as retired
    from nearest
    group by root
    having count(distinct run) = 1
),

-- Rollouts that no log accounts for go by their folder's name, or by its path if the name is taken.
unowned as (
    select
        root,
        if(count(*) over (partition by base_name(root)) > 1 or base_name(root) in (select run from stitched_jobs),
            root, base_name(root)) as run
    from (select distinct root from rollout_files anti join owners using (root))
)

select lot, coalesce(owners.run, unowned.run) as run, path as file, coalesce(owners.retired, false) as retired
from rollout_files
left join owners using (root)
left join unowned using (root);

-- They get a job, so that they are a run with a page. It has no part, so each rebuild replaces it.
insert into stitched_jobs by name
select
    run || '/rollouts' as job, run, 'training' as run_kind, root, root as experiment,
    base_name(folder_name(root)) as project, 1 as attempt, min(path) as file, [min(path)] as files, 1 as position,
    'Only its rollouts were found.' as parent_reason, false as retired, true as is_tip, true as is_superseded,
    max(mtime_ns) / 1e9 as last_activity
from rollout_lots
join files on files.path = rollout_lots.file
anti join stitched_jobs using (run)
group by run, root;
