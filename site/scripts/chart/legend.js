/** What the lines of a chart are. Pointing at an entry fades the others. */
const Legend = {
  ENTRIES: 16,
  KEYS: { retired: "retired", abandoned: "abandoned", seam: "resume" },

  draw(list, { curves = [], rows, keys = [], axis }, chart) {
    const entry = (swatch, label, count, properties) =>
      Dom.make("li", properties, swatch, Dom.make("span", {}, label), count && Dom.make("small", {}, count));
    const current = curves.filter(({ isAside }) => !isAside);
    const [from, to] = current.length ? chart.domain("x") : [];
    const isSliver = ({ extent }) => extent[1] > extent[0] && extent[1] - extent[0] < (to - from) / 100;
    const entries = current
      .slice(0, Legend.ENTRIES)
      .map(({ id, label, fullLabel, color, raw, members, place, extent }) => {
        const points = members ? raw.length : place.tally.points;
        const absence =
          extent[1] < from || extent[0] > to ? " out of view" : isSliver({ extent }) ? " too short" : "";
        return entry(
          Dom.swatch(color),
          label,
          `(${Words.whole(points)}${members ? `, n=${members.length}` : ""})${absence}`,
          {
            title: `${fullLabel}: ${Words.counted(points, "point")}`,
            onpointerenter: () => chart.focus(id),
          },
        );
      });
    if (current.length > entries.length)
      entries.push(entry(null, `and ${current.length - entries.length} more`));
    for (const [line, meaning] of Object.entries(Legend.KEYS))
      if (rows.some((row) => row.line === line))
        entries.push(entry(Dom.swatch("var(--faint)", line), meaning));
    const stretches = Map.groupBy(
      rows.filter(({ line }) => line === "smooth"),
      ({ series }) => series,
    ).values();
    if ([...stretches].some((some) => some[0].stretch !== some.at(-1).stretch))
      entries.push(entry(Dom.swatch("var(--faint)", "restart"), "smoothing restarts after a gap"));
    entries.push(...keys.map(([color, label, count]) => entry(Dom.swatch(color), label, count)));
    if (axis?.key !== "percent" && current.some(isSliver)) {
      const onclick = () => View.set({ x: "percent", zoom: null, on: null });
      entries.push(
        Dom.make(
          "li",
          {},
          Dom.make("button", { className: "link", onclick }, "Stretch each run to full width"),
        ),
      );
    }
    list.onpointerleave = () => chart.focus("");
    Dom.replace(list, ...entries);
  },
};
