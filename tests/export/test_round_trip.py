"""An export of random histories, scanned again, gives the curves that it was made from."""

import random

from support import logs
from support.commands import runstitch
from support.workspace import Workspace

CURVES = "select run, list_sort(list((metric, step, value))) from curves group by run"
SET_ASIDE = "select run, list_sort(list((metric, step, value, reason))) from set_aside group by run"
DOUBTS = "select run, doubt from jobs where doubt is not null"
RETIRED = "select slurm_id, split_part(parent, '_', -1) from jobs where retired"


def random_chain(rng):
    """Yields the text of each job's log."""
    first, every, reached = rng.choice([0, 1]), rng.choice([1, 1, 5]), None
    for tag in range(1, rng.randint(2, 6)):
        if reached is None or rng.random() < 0.2:
            start, text = first, rng.choice(["", logs.FRESH])
        else:
            start = rng.choice([reached, reached, rng.randint(0, reached), first, reached + 7]) + 1
            text = rng.choice(["", logs.resumed((start - 1) * every), logs.resumed(start * every)])
        if rng.random() < 0.3:
            text += logs.step_line(max(start - 1, 0) * every, kind="eval", acc=tag)
        last = start + rng.choice([-1, 0, 1, 4, 11])
        yield text + logs.steps(start * every, last * every, tag, every)
        reached = last if last >= start else reached


def test_curves_and_what_was_set_aside_come_back_with_no_new_doubt(workspace, tmp_path):
    source, rng = Workspace(tmp_path / "source"), random.Random(1)
    for arm in range(80):
        for index, text in enumerate(random_chain(rng)):
            source.write(f"arm{arm}/logs/arm{arm}_{1000 + 10 * arm + index}.out", text)
    source.scan()

    runstitch("export", workspace.logs / "all.csv", "--all", "--out", source.out)
    workspace.scan()

    assert dict(workspace.rows(CURVES)) == dict(source.rows(CURVES))
    assert dict(workspace.rows(SET_ASIDE)) == dict(source.rows(SET_ASIDE))
    assert set(workspace.rows(DOUBTS)) <= set(source.rows(DOUBTS))
    assert set(workspace.rows(RETIRED)) <= set(source.rows(RETIRED))
