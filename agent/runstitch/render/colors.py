"""One colour for each run."""

import re
from collections.abc import Mapping

from runstitch.query.names import natural_order

# Okabe and Ito's colours, which stay distinct under the common colour blindnesses; then Paul Tol's.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9"),
    *("#882255", "#999933", "#332288", "#aa4499", "#117733", "#cc6677"),
    *("#661100", "#44aa99", "#ccbb44", "#6699cc"),
)
_CSS_COLOR = re.compile(r"#[0-9a-f]{3,8}|[a-z]+|(rgb|hsl)a?\([0-9.,% ]+\)", re.IGNORECASE)


def chosen_color(configured: str | None) -> str | None:
    return configured if configured and _CSS_COLOR.fullmatch(configured) else None


def assign_colors(runs: Mapping[str, tuple[str, float]], earlier: Mapping[str, str]) -> dict[str, str]:
    """`runs` has the project and the last activity of each. Each project has the whole palette."""
    projects: dict[str, dict[str, float]] = {}
    for run, (project, activity) in runs.items():
        projects.setdefault(project, {})[run] = activity
    colors: dict[str, str] = {}
    # Projects start at different colours, so that runs from several small ones can share a chart.
    for _, members in sorted(projects.items()):
        colors |= _assign(members, earlier, len(colors) % len(PALETTE))
    return colors


def _assign(activity: Mapping[str, float], earlier: Mapping[str, str], first: int) -> dict[str, str]:
    """Runs keep their `earlier` colours; each new one takes the colour that has been idle longest.

    So the most recently active runs, which a page shows first, differ even when colours must repeat.
    """
    colors = {run: earlier[run] for run in activity if run in earlier}
    by_activity = sorted(activity, key=lambda run: (activity[run], natural_order(run)))
    idle_first = [*PALETTE[first:], *PALETTE[:first]]
    for run in by_activity:
        if colors.get(run) in idle_first:
            idle_first.remove(colors[run])
            idle_first.append(colors[run])
    for run in by_activity if len(activity) > len(PALETTE) else sorted(activity, key=natural_order):
        if run not in colors:
            colors[run] = idle_first.pop(0)
            idle_first.append(colors[run])
    return colors


def told_apart(colors: Mapping[str, str]) -> dict[str, str]:
    """For runs on one chart: a later one whose colour is taken borrows a free one. As `Chosen.lendColors`."""
    free = [color for color in PALETTE if color not in colors.values() and len(colors) <= len(PALETTE)]
    result: dict[str, str] = {}
    for run, color in colors.items():
        result[run] = free.pop(0) if free and color in result.values() else color
    return result
