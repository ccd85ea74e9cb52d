"""Assigns each row to a split, and draws the subsets."""

import math
from itertools import accumulate

from runstitch.datasets.recipe import Recipe
from runstitch.datasets.workspace import Columns, Workspace, enclosed, one_row, users_sql
from runstitch.errors import UserError
from runstitch.store.engine import Connection, quote

NOTES = {"fingerprint": "VARCHAR", "given": "VARCHAR", "opening": "VARCHAR"}
"""Kept with each row: a hash of it, the split whose `file` it came from, and a hash of its first question."""

_BOOKKEEPING = "_runstitch"


def assign_splits(workspace: Workspace, recipe: Recipe, columns: Columns, warnings: list[str]) -> None:
    """Make the table `assigned`, with one row per input row. No split is left empty."""
    connection = workspace.connection
    # The notes sit in one struct so that they hide no column from the recipe's expressions.
    connection.execute(
        f"create view chat_rows as select data.*, struct_pack(position, fingerprint, given, opening)"
        f" as {_BOOKKEEPING} from {workspace.scan(columns, NOTES)}"
    )
    task = recipe.task or ("task" if "task" in columns else None)
    _assign_by_predicate(connection, recipe, task)
    _assign_the_rest(workspace, recipe)
    counts = dict(connection.execute("select split, count(*) from assigned group by split").fetchall())
    for name, split in recipe.splits.items():
        if name not in counts:
            remedy = "check its file" if split.file else "check the inputs and each `where`"
            raise UserError(f"Split `{name}` is empty, which would not load; {remedy}, or remove it.")
    for name, subset in recipe.subsets.items():
        for source, quota in subset.quotas().items():
            if quota > counts[source]:
                raise UserError(
                    f"Subset `{name}` needs {quota} rows of `{source}`, which has {counts[source]};"
                    " lower the quota."
                )
    if None in counts:
        warnings.append(f"{counts[None]} input rows match no split and are left out.")
    for name, tasks in workspace.run("shared_tasks").fetchall() if task else []:
        warnings.append(
            f"{tasks} tasks of the given split `{name}` are also in the splits made from `inputs`."
        )


def positions_of(workspace: Workspace, recipe: Recipe, name: str) -> list[int]:
    """The rows of a split, in the order of the input, or those of a subset."""
    if name in recipe.splits:
        query = "select position from assigned where split = ? order by position"
        found = workspace.connection.execute(query, [name])
    else:
        subset = recipe.subsets[name]
        quotas, seed = subset.quotas(), str(recipe.seed) if subset.pick == "random" else None
        found = workspace.run(
            "subset_positions", splits=list(quotas), quotas=list(quotas.values()), seed=seed
        )
    return [position for (position,) in found.fetchall()]


def _assign_by_predicate(connection: Connection, recipe: Recipe, task: str | None) -> None:
    predicates = {name: enclosed(split.where) for name, split in recipe.splits.items() if split.where}
    for name, predicate in predicates.items():
        with users_sql(f"The `where` of split `{name}`"):
            connection.execute(f"describe from chat_rows where {predicate}")
    cases = " ".join(f"when {predicate} then {quote(name)}" for name, predicate in predicates.items())
    with users_sql("The recipe's `task` or a `where`"):
        connection.execute(f"""
            create table assigned as
            select
                {_BOOKKEEPING}.position,
                {_BOOKKEEPING}.fingerprint,
                {_BOOKKEEPING}.given is not null as is_given,
                coalesce({enclosed(task or "null")}::varchar, {_BOOKKEEPING}.opening) as task,
                case when {_BOOKKEEPING}.given is not null then {_BOOKKEEPING}.given {cases} end as split
            from chat_rows
        """)


def _assign_the_rest(workspace: Workspace, recipe: Recipe) -> None:
    remainder = 1 - math.fsum(split.ratio or 0 for split in recipe.splits.values())
    ratios = {
        name: split.ratio or remainder
        for name, split in recipe.splits.items()
        if split.ratio or split.takes_the_rest
    }
    (tasks,) = one_row(
        workspace.connection.execute("select count(distinct task) from assigned where split is null")
    )
    if not ratios or not tasks:
        return
    if tasks < len(ratios):
        raise UserError(
            f"One of the splits {', '.join(f'`{name}`' for name in ratios)} would be empty, as the rows to"
            f" divide have only {tasks} distinct task(s); set `task` to what tells tasks apart."
        )
    first_places = list(accumulate(apportion(tasks, list(ratios.values()))[:-1], initial=1))
    workspace.run("split_by_ratio", splits=list(ratios), first_places=first_places, seed=str(recipe.seed))


def apportion(total: int, ratios: list[float]) -> list[int]:
    """Whole shares of at least one each that add up to `total`, as near to the ratios as can be."""
    shares = [max(1, math.floor(total * ratio)) for ratio in ratios]
    while excess := sum(shares) - total:
        step = -1 if excess > 0 else 1
        movable = [index for index, share in enumerate(shares) if share + step >= 1]
        shares[max(movable, key=lambda index: step * (total * ratios[index] - shares[index]))] += step
    return shares
