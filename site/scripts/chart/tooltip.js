/** Every curve's value at one place, read from its points and not from the thinned line. */
const Tooltip = {
  ROWS: 16,

  nearest(xs, x) {
    let [best, distance] = [-1, Infinity];
    for (let index = 0; index < xs.length; index++) {
      if (Math.abs(xs[index] - x) < distance) [best, distance] = [index, Math.abs(xs[index] - x)];
    }
    return best;
  },

  /** Shows the values at the point nearest to `wanted`, and returns that point's x. */
  show({ curves, axis, marks }, wanted, [from, to], box) {
    const nearestXs = curves.map(({ xs }) => xs[Tooltip.nearest(xs, wanted)]);
    const x = nearestXs[Tooltip.nearest(nearestXs, wanted)];
    const isNear = (other, pixels) => (Math.abs(other - x) / (to - from)) * box.width <= pixels;
    const readings = curves
      .map((curve) => ({ curve, index: Tooltip.nearest(curve.xs, x) }))
      .filter(({ index }) => index >= 0)
      .map(({ curve, index }) => ({
        curve,
        index,
        isHere: isNear(curve.xs[index], 4),
        // An outline has a mean only at the end of each bucket.
        value: curve.series.isOutline
          ? curve.smooth.subarray(index).find(Number.isFinite)
          : curve.smooth[index],
      }))
      .filter(({ curve, isHere }) => isHere || !curve.isAside)
      .sort((a, b) => b.isHere - a.isHere || b.value - a.value);
    const isSmoothed = curves.some(({ raw, smooth }) => raw !== smooth);
    const cell = (text, className = "num") => Dom.make("td", { className }, text);
    const isEstimate = axis.needs === "times" && readings[0].curve.run.head.summary.has_estimated_times;
    const place = (isEstimate ? "≈ " : "") + (axis.say?.(x) ?? `${axis.title} ${Words.whole(x)}`);
    const rows = readings.slice(0, Tooltip.ROWS).map(({ curve, index, isHere, value }) => {
      const spread = Number.isFinite(curve.spread?.[index]) && `±${Words.number(curve.spread[index], 2)}`;
      const step =
        (!axis.countsSteps || curve.xs[index] !== x) && `at ${Words.whole(curve.series.steps[index])}`;
      return Dom.make(
        "tr",
        { className: isHere ? "" : "muted" },
        Dom.make("th", {}, Dom.swatch(curve.color, curve.isAside ? curve.place.kind : ""), curve.label),
        isSmoothed &&
          cell(curve.isAside || !Number.isFinite(value) ? "–" : Words.number(value), "num strong"),
        cell(Words.number(curve.raw[index], 6)),
        cell([spread, curve.counts && `n=${curve.counts[index]}`, step].filter(Boolean).join(" "), "muted"),
      );
    });
    const heading = Dom.make(
      "tr",
      {},
      Dom.make("th", { className: "strong" }, place),
      isSmoothed && cell("smoothed", "num muted"),
      cell("value", "num muted"),
    );
    const notes = marks.filter((mark) => mark.text && isNear(mark.x, 5)).map(({ text }) => text);
    if (readings.length > rows.length) notes.unshift(`and ${readings.length - rows.length} more`);
    const tooltip = Dom.get("tooltip");
    tooltip.replaceChildren(
      Dom.make("table", {}, heading, ...rows),
      ...notes.map((note) => Dom.make("p", {}, note)),
    );
    tooltip.hidden = false;
    Tooltip.position(tooltip, box.left + ((x - from) / (to - from)) * box.width, box);
    return x;
  },

  /** For the marks of a chart that has no curves. */
  say(text, event) {
    const tooltip = Dom.get("tooltip");
    if (Cursor.active) return;
    tooltip.hidden = !text;
    if (!text) return;
    tooltip.textContent = text;
    Tooltip.position(tooltip, event.clientX, { top: event.clientY, bottom: event.clientY });
  },

  /** Beside the crosshair if there is room, else under the chart. */
  position(tooltip, anchor, box) {
    const { offsetWidth: width, offsetHeight: height } = tooltip;
    const room = document.documentElement.clientWidth - 8;
    const beside = [anchor + 16, anchor - 16 - width].find((left) => left >= 8 && left + width <= room);
    const top = beside === undefined ? box.bottom + 24 : box.top;
    tooltip.style.left = `${beside ?? Math.max(8, Math.min(anchor - width / 2, room - width))}px`;
    tooltip.style.top = `${Math.max(8, Math.min(top, innerHeight - height - 8))}px`;
  },

  hide() {
    Dom.get("tooltip").hidden = true;
  },
};
