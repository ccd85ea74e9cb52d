"""`runstitch compare`."""

from collections.abc import Iterator, Mapping

from rich.console import RenderableType

from runstitch.query.comparing import Comparison, Group
from runstitch.render.plain_text import plain_number
from runstitch.render.wording import counted
from runstitch.terminal.figures import Aligned
from runstitch.terminal.screen import Screen, text
from runstitch.terminal.wording import left_out

_UNITS = {"tokens": "tokens", "hours": "hours of training", "gpu_hours": "GPU-hours"}


def compare(screen: Screen, found: Comparison, names: Mapping[str, str]) -> Iterator[RenderableType]:
    yield text(found.metric, "bold") + text(_where(found))
    yield ""
    yield from _groups(screen, found) if found.groups else _arms(screen, found, names)
    for sentence in left_out(found.left_out):
        yield text(sentence, "dim")


def _where(found: Comparison) -> str:
    arm = next((arm for arm in found.arms if arm.points), None)
    if not arm:
        return ": no run has a value there"
    points = f"the mean of {arm.points:,} points" if arm.points > 1 else "one point"
    if found.axis != "step":
        return f" at {plain_number(arm.amount)} {_UNITS[found.axis]}: {points}"
    if arm.points == 1:
        return f" at step {arm.to_step:,}: {points}"
    return f" at steps {arm.from_step:,} to {arm.to_step:,}: {points}"


def _arms(screen: Screen, found: Comparison, names: Mapping[str, str]) -> Iterator[RenderableType]:
    arms = sorted(found.arms, key=lambda arm: (arm.mean is None, -(arm.mean or 0)))
    write = Aligned((arm.mean for arm in arms), min((arm.std for arm in arms if arm.std), default=None))
    differ = len({arm.metric for arm in arms if arm.points}) > 1
    rows = [
        [
            names[arm.run],
            write(arm.mean) or "-",
            write(arm.std),
            text("baseline", "dim") if arm.run == found.baseline else write(arm.difference, signed=True),
            f"{arm.from_step:,} to {arm.to_step:,}" if arm.points and found.axis != "step" else None,
            arm.metric if differ and arm.points else None,
        ]
        for arm in arms
    ]
    yield screen.table(["run", ">mean", ">std", ">difference", ">steps", "metric"], rows, spare=["metric"])
    yield ""
    remarks = {names[arm.run]: arm.reason or arm.doubt for arm in arms}
    for remark in dict.fromkeys(filter(None, remarks.values())):
        yield text(f"{', '.join(name for name in remarks if remarks[name] == remark)}: {remark}", "yellow")
    if sum(arm.points > 0 for arm in arms) > 1:
        yield text(
            "No interval: std is from step to step, and one seed cannot tell a difference from luck."
            " Compare two seed groups (NAME-seed1, NAME-seed2, ...) to get one.",
            "dim",
        )


def _groups(screen: Screen, found: Comparison) -> Iterator[RenderableType]:
    groups = sorted(found.groups, key=lambda group: (group.mean is None, -(group.mean or 0)))
    write = Aligned((g.mean for g in groups), min((g.std for g in groups if g.std), default=None))
    rows = [
        [
            group.seed_group,
            str(group.n),
            write(group.mean) or "-",
            write(group.std),
            text("baseline", "dim") if group.seed_group == found.baseline else write(group.difference, True),
            None
            if group.difference_low is None
            else f"{write(group.difference_low, True)} to {write(group.difference_high, True)}",
        ]
        for group in groups
    ]
    yield screen.table(
        ["group", ">seeds", ">mean", ">std", ">difference", ">95% interval"], rows, spare=[">std"]
    )
    yield ""
    for group in groups:
        if verdict := _verdict(group, found.baseline):
            yield text(verdict)
        if remarks := " ".join(filter(None, [group.reason, group.doubt])):
            yield text(f"{group.seed_group}: {remarks}", "yellow")


def _verdict(group: Group, baseline: str) -> str | None:
    """Higher or lower: whether that is better is for the reader to say."""
    if group.difference_low is None or group.difference_high is None:
        return None
    if group.difference_low <= 0 <= group.difference_high:
        return f"{group.seed_group} cannot be told from {baseline} with {counted(group.n, 'seed')}."
    side = "higher" if group.difference_low > 0 else "lower"
    return f"{group.seed_group} is {side} than {baseline}, by more than their seeds differ."
