-- One row per node: the `branch` it is on, known by its first node. Forks start branches. (Rule 2.)
create or replace temp table branches as
with relatives as (
    select
        earlier.node,
        earlier.ancestry as earlier_ancestry,
        later.ancestry as later_ancestry,
        earlier.first_step,
        earlier.last_step,
        earlier.is_completed,
        later.is_completed as is_later_completed,
        len(list_intersect(earlier.ancestry, later.ancestry)) as shared,
        -- The last step that the later job keeps of the earlier, if it descends from it.
        later.line[list_position(later.ancestry, earlier.node)].kept as kept,
        trained_at_once(earlier, later) as is_simultaneous,
        are_replicas(earlier, later) as is_replica
    from descent as earlier
    join descent as later on later.ancestry[1] = earlier.ancestry[1] and later.position > earlier.position
    where earlier.is_trained and later.is_trained and not later.is_settled
),

rivals as (
    select
        earlier_ancestry[shared] as junction,
        earlier_ancestry[shared + 1] as earlier_head,
        later_ancestry[shared + 1] as later_head,
        if(kept is null, is_simultaneous or is_replica, is_simultaneous and kept < last_step) as runs_beside
    from relatives
    -- Training a completed job further is no fork.
    where runs_beside or (is_completed and coalesce(kept < first_step, true))
    -- Once a completed job has a fork, no retry of that fork may retire it.
    qualify runs_beside or bool_or(is_later_completed) over (partition by node, junction)
),

-- One child stays in the parent's run: the one with the parent's name, else the earlier.
forks as (
    select list(distinct case
        when one.node is null then other.node
        when (one.family <> junction.family, one.position) > (other.family <> junction.family, other.position)
            then one.node
        else other.node
    end) as heads
    from rivals
    join descent as junction on junction.node = rivals.junction
    join descent as other on other.node = rivals.later_head
    left join descent as one on one.node = rivals.earlier_head
)

select descent.*, coalesce([a for a in ancestry if list_contains(forks.heads, a)][-1], ancestry[1]) as branch
from descent, forks;
