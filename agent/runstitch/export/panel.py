"""Gives one of the charts its rows, titles and legend, and sets several side by side."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field

from runstitch import charts
from runstitch.charts import Spec
from runstitch.export.look import Size
from runstitch.render.queries import Row

_INK, _PALE = "#22262b", "#555c66"
_KEYS = {
    "retired": "dashed grey: a retired job",
    "abandoned": "dotted grey: abandoned steps",
    "seam": "dotted upright: a resume",
    "NaN": "diamond: NaN",
    "inf": "triangle: infinite",
    "-inf": "triangle: infinite",
}


@dataclass
class Panel:
    chart: str
    title: str
    x_title: str
    y_title: str
    rows: list[Row]
    remarks: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    legend: dict[str, str] = field(default_factory=dict)
    """Labels and their colours."""

    @property
    def keys(self) -> list[str]:
        """What its line styles mean."""
        lines = {row.get("line") for row in self.rows}
        stretches = {(row["series"], row["stretch"]) for row in self.rows if row.get("line") == "smooth"}
        has_restart = self.chart == "curves" and len(stretches) > len(dict(stretches))
        keys = [meaning for line, meaning in _KEYS.items() if line in lines]
        return keys + ["ring: the smoothing restarts after a gap"] * has_restart

    def spec(self, size: Size, keys: Sequence[str] = ()) -> Spec:
        width, height = size
        drawn = charts.spec(self.chart, {row.get("line") for row in self.rows})
        x, y = drawn["encoding"]["x"], drawn["encoding"]["y"]
        x = x | {
            "title": _lines(self.x_title, width // 6),
            "axis": x["axis"] | {"tickCount": width // 80 + 1},
        }
        y = y | {"title": _lines(self.y_title, height // 6)}
        texts = [" · ".join(dict.fromkeys([*self.remarks, *keys])), *self.notes]
        return drawn | {
            "title": {
                "text": _lines(self.title, width // 7),
                "subtitle": [line for text in texts for line in _lines(text, width // 5)]
                or "\N{NO-BREAK SPACE}",
            },
            "width": width,
            "height": height,
            "data": {"values": self.rows},
            "encoding": {"x": x, "y": y},
            "layer": [*drawn["layer"], *([self._legend_layer(width)] if self.legend else [])],
        }

    def _legend_layer(self, width: int) -> Spec:
        """Draws nothing; the other layers take their colours from the data, and so make no legend."""
        columns = max(1, width // (6 * max(map(len, self.legend)) + 24))
        stroke = {
            "field": "label",
            "type": "nominal",
            "scale": {"domain": list(map(_inert, self.legend)), "range": list(self.legend.values())},
            "legend": {"title": None, "orient": "bottom", "columns": columns, "symbolType": "stroke"},
        }
        return {"transform": [{"filter": "false"}], "mark": "rule", "encoding": {"stroke": stroke}}


def figure(panels: Sequence[Panel], title: str = "", columns: int = 2, size: Size | None = None) -> Spec:
    """One panel alone, or several under a title. `size` is that of each, inside its axes."""
    shared = charts.built()["config"]
    config = shared | {
        "background": "white",
        "font": "Liberation Sans, Helvetica, Arial, sans-serif",
        "padding": 10,
        "axis": shared["axis"] | {"labelColor": _INK, "titleColor": _INK, "gridColor": "#e8eaed"},
        "axisY": {"minExtent": 34},
        "legend": {"labelFontSize": 11, "labelLimit": 0, "symbolStrokeWidth": 3, "offset": 8},
        "title": {"anchor": "start", "frame": "group", "fontSize": 13, "offset": 12}
        | {"subtitleFontSize": 10, "subtitleColor": _PALE},
    }
    if len(panels) == 1 and not title:
        return panels[0].spec(size or (440, 250), panels[0].keys) | {"config": config}
    size = size or ((380, 210) if columns <= 2 else (260, 150))
    width = (size[0] + 50) * min(columns, len(panels))
    keys = " · ".join(dict.fromkeys(key for panel in panels for key in panel.keys))
    specs = [panel.spec(size) for panel in panels]
    params = {param["name"]: param for spec in specs for param in spec.pop("params", ())}
    heading = {"text": _lines(title, width // 9), "subtitle": _lines(keys, width // 5), "fontSize": 16}
    return {
        "config": config,
        "params": list(params.values()),
        "title": {part: value or "" for part, value in heading.items()},
        "concat": specs,
        "columns": columns,
        "spacing": 26,
        "resolve": {"scale": {"stroke": "independent"}},
    }


def _lines(text: str, most: int) -> list[str]:
    """No text is cut: a long one is wrapped, at a slash if need be."""
    lines = textwrap.wrap(text.replace("/", "/\0 "), most + text.count("/"))
    return [_inert(line.replace("\0 ", "").replace("\0", "")) for line in lines]


def _inert(text: str) -> str:
    """Vega mistakes a text such as `if` or `constructor` for code, but not with a space, which it trims."""
    return f"{text} "
