-- One row per job: its run, and whether it is the tip, whose ancestry is the run's current series. (Rules 5, 6.)
create or replace temp table memberships as
with placed as (
    select
        nodes.job_id,
        nodes.pinned_run is not null as is_pinned,
        coalesce(nodes.pinned_run, names.run) as run,
        nodes.position,
        natural_node.position as natural_position,
        nodes.is_trained,
        nodes.cut,
        nodes.is_completed,
        founders.* exclude (node, clan)
    from nodes
    join founders using (node)
    join nodes as natural_node on natural_node.node = nodes.job_id
    left join names on names.job_id = founders.founder
    qualify row_number() over (partition by nodes.job_id order by is_pinned desc) = 1
)

select
    placed.*,
    -- A run in which no job trained shows its newest evaluation.
    row_number() over (
        partition by run
        order by placed.is_trained desc, job_facts.has_points desc, is_pinned desc, position desc
    ) = 1 as is_tip
from placed
join job_facts using (job_id);

-- One row per run and job on its current series, oldest first. It may hold a job of another run.
create or replace temp table ancestry as
select run, abs(ancestor.node) as job_id, depth, ancestor.kept
from (
    select run, unnest(line) as ancestor, generate_subscripts(line, 1) as depth
    from memberships
    where is_tip
);
