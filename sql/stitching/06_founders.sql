-- One row per node: the `founder` of its run. A new chain joins the newest run of its name that nothing sets it
-- apart from, and so retires what was there. A fork's retry joins that fork in the same way. (Rule 2.)
create or replace temp table founders as
with recursive chains as materialized (
    select
        head.* exclude (folder_kin, own_folders, is_trained, trained_from, trained_until),
        whole.* exclude (branch)
    from branches as head
    join (
        select
            branch,
            bool_or(is_trained) as is_trained,
            list_distinct(flatten(list(folder_kin))) as folder_kin,
            list_distinct(flatten(list(own_folders))) as own_folders,
            min(position) filter (is_completed) as completed_position
        from branches
        group by branch
    ) as whole on whole.branch = head.node
),

simultaneous as (
    select distinct one.branch as node, other.branch as earlier
    from branches as one
    join branches as other on other.clan = one.clan and other.branch <> one.branch
    where times_overlap(one, other)
),

pairs as materialized (
    select
        chain.node,
        earlier.node as earlier,
        earlier.position,
        case
            when chain.is_settled then null
            when chain.is_dated then 'its file is dated, and it resumes nothing'
            when chain.is_new_training then 'it is another training in the same file'
            when chain.is_fresh and earlier.completed_position < chain.position
                then 'it started afresh after the chain before it completed'
            when chain.parent is not null and earlier.completed_position is not null then 'that fork completed'
            when not (chain.is_trained and earlier.is_trained) then null
            when simultaneous.node is not null then 'it trained at the same time as another chain'
            when chain.seed <> earlier.seed then 'it has another seed'
            when chain.root = earlier.root and chain.hyperparameters <> earlier.hyperparameters
                then 'it has other hyper-parameters'
            -- Only in another root does a folder's `_N` count relaunches.
            when are_unrelated(
                if(chain.root = earlier.root, chain.own_folders, chain.folder_kin),
                if(chain.root = earlier.root, earlier.own_folders, earlier.folder_kin)
            ) then 'its checkpoints lie elsewhere'
        end as conflict
    from chains as chain
    join chains as earlier on earlier.family = chain.family and earlier.position < chain.position
    left join simultaneous on simultaneous.node = chain.node and simultaneous.earlier = earlier.node
    where
        (chain.parent is null and earlier.parent is null)
        or (chain.parent = earlier.parent and chain.cut = earlier.cut)
),

joiners as materialized (
    select node, row_number() over (partition by family order by position) as turn
    from chains
    where node in (select node from pairs where conflict is null)
),

runs (node, turn, founder) using key (node) as (
    select node, 0::bigint, node from chains where node not in (select node from joiners)

    union all

    (
        with now as (select max(turn) + 1 as turn from runs),

        open_runs as (
            select pairs.node, placed.founder, max(pairs.position) as position
            from joiners
            join now using (turn)
            join pairs using (node)
            join recurring.runs as placed on placed.node = pairs.earlier
            group by pairs.node, placed.founder
            having count(pairs.conflict) = 0
        )

        select joiners.node, joiners.turn, coalesce(arg_max(open_runs.founder, open_runs.position), joiners.node)
        from joiners
        join now using (turn)
        left join open_runs using (node)
        group by joiners.node, joiners.turn
    )
),

conflicts as (
    select node, arg_max(conflict, position) as conflict from pairs group by node
)

select
    branches.node,
    branches.clan,
    branches.parent,
    branches.reason,
    branches.line,
    runs.founder,
    case
        when branches.node <> runs.founder then null
        when branches.parent is not null then 'it forks from its parent'
        else conflicts.conflict
    end as apart_because
from branches
join runs on runs.node = branches.branch
left join conflicts on conflicts.node = branches.node;
