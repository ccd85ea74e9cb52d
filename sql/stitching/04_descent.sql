-- One row per node: its parent, and its `line` of ancestors with the last step that each keeps. (Rule 4.)
-- A parent depends on earlier jobs' curves, so the jobs of a clan take turns, oldest first.
create or replace temp table descent as
with recursive children as materialized (
    select *, row_number() over (partition by clan order by position) as turn
    from nodes
    where not is_fresh
),

rival_roots as (
    select distinct one.node, other.root
    from nodes as one
    join nodes as other on other.family = one.family and other.root <> one.root
    where if(one.position < other.position, trained_at_once(one, other), trained_at_once(other, one))
),

pairs as materialized (
    select
        child.turn,
        child.node,
        child.cut,
        earlier.node as candidate,
        earlier.position,
        child.family,
        earlier.family as candidate_family,
        earlier.family = child.family as is_namesake,
        earlier.is_nameless and child.is_nameless as are_nameless,
        list_has_any(earlier.own_places, child.sought_places)
        or (is_namesake and list_contains(earlier.own_folders, child.resume_folder)) as shares_folder,
        len([
            save for save in earlier.saves
            if list_contains(save.steps, coalesce(child.resume_step, child.cut)) and (
                list_contains(child.sought_places, place_of(save.folder, earlier.root))
                or (is_namesake and (save.folder in ('', child.resume_folder) or child.resume_folder is null))
            )
        ]) > 0
        and (child.resume_step is not null or child.resume_folder is not null)
        or (child.is_exported and shares_folder) as wrote_checkpoint,
        trained_at_once(earlier, child) as is_simultaneous,
        are_replicas(earlier, child) as is_replica,
        not child.is_settled and not shares_folder and (
            is_simultaneous
            or (
                are_unrelated(child.sought_kin, earlier.folder_kin)
                and not coalesce(contains(child.resume_folder, earlier.slurm_id), false)
            )
        ) as is_stranger,
        -- Signs of another chain under the same name, which only decide between candidates.
        not shares_folder and child.resume_folder is not null
        and len([save for save in earlier.saves if save.folder <> '']) > 0 as saves_elsewhere,
        coalesce(earlier.hyperparameters <> child.hyperparameters, false)
        or times_overlap(earlier, child) or rival_roots.node is not null as looks_unrelated,
        wrote_checkpoint and shares_folder as is_named
    from children as child
    join nodes as earlier on earlier.clan = child.clan and earlier.position < child.position
    left join rival_roots on rival_roots.node = earlier.node and rival_roots.root = child.root
    -- A job that the user has put in another run is a parent only by its checkpoint.
    where earlier.is_trained and (not earlier.is_moved or child.is_moved or is_named)
),

-- A job that resumed a checkpoint of another name is in that name's run, and can be carried on under it.
heirs as (
    select node as candidate, candidate_family as family
    from pairs
    where not is_namesake
    group by all
    having bool_or(wrote_checkpoint) and not bool_or(is_simultaneous or is_replica)
),

candidates as materialized (
    select pairs.*, is_namesake or heirs.candidate is not null as is_in_run
    from pairs
    left join heirs using (candidate, family)
    where (is_in_run or shares_folder) and not is_stranger
),

lines (node, turn, parent, reason, line) using key (node) as (
    select
        node,
        0::bigint,
        null::integer,
        'fresh',
        [{'node': node, 'first_step': first_step, 'last_step': last_step, 'stride': stride, 'kept': no_ceiling()}]
    from nodes
    where is_fresh
    union all
    select 0, 0, null, null, null -- starts the turns where no job is fresh

    union all

    (
        with now as (select max(turn) + 1 as turn from lines),

        options as (
            select
                candidates.*,
                earlier.line,
                [
                    ancestor.node for ancestor in earlier.line
                    if ancestor.first_step <= candidates.cut
                        and least(ancestor.last_step, ancestor.kept) + ancestor.stride > candidates.cut
                ][-1] as owner,
                case when wrote_checkpoint then 1 when owner is not null then 2 else 3 end as rule
            from candidates
            join now using (turn)
            join recurring.lines as earlier on earlier.node = candidates.candidate
        ),

        chosen as (
            select
                node,
                arg_min(
                    {'rule': rule, 'line': line, 'parent': if(rule = 2, owner, candidate)},
                    (
                        is_replica and not is_named, rule, saves_elsewhere,
                        is_replica or (looks_unrelated and not is_named), -position
                    )
                ) as choice
            from options
            where rule < 3 or is_in_run or are_nameless
            group by node
        )

        select
            child.node,
            child.turn,
            choice.parent,
            coalesce(['checkpoint', 'step', 'newest'][choice.rule], 'orphan'),
            coalesce([
                struct_update(ancestor, kept := least(ancestor.kept, child.cut))
                for ancestor in choice.line[:list_position([a.node for a in choice.line], choice.parent)]
            ], [])
            || [{
                'node': child.node, 'first_step': child.first_step, 'last_step': child.last_step,
                'stride': child.stride, 'kept': no_ceiling()
            }]
        from children as child
        join now using (turn)
        left join chosen using (node)
    )
)

select nodes.*, lines.parent, lines.reason, lines.line, [a.node for a in lines.line] as ancestry
from nodes
join lines using (node);
