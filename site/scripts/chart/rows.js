/**
 * Lays curves out as the rows that `charts/curves.py` describes.
 *
 * A plot has the `chart` to draw and its `rows`. It may have `axis`, `xDomain`, `yDomain`, `yScale` and `remarks`;
 * and, for the cursor and the legend, `curves`, their `extent`, and `marks` at steps.
 */
const Rows = {
  /** Vega's time grows with the points on a chart, so many curves share this many columns. */
  COLUMNS: 2000,
  /** Each part of a stack needs a point in every slice of `charts/stack.py`. */
  STACK_COLUMNS: 320,

  /** Each of `marks` has a `line`, a `step` and a `text`. */
  plot({ curves, axis, remarks }, width, { chart = "curves", marks = [], hasZero = false } = {}) {
    const extent = Domain.extent(curves.map((curve) => curve.extent));
    const xDomain = View.zoom(axis.key);
    const view = xDomain ?? extent;
    const asksLog = View.flag("log") && chart === "curves";
    const isLog = asksLog && curves.some(({ raw }) => raw.some((value) => value > 0));
    const isDrawable = isLog ? (value) => value > 0 && value < Infinity : Number.isFinite;
    const shared = Math.round(Math.max(12, Math.min(width / 3, Rows.COLUMNS / curves.length)));
    const columns = chart === "stack" ? Rows.STACK_COLUMNS : shared;
    const rows = curves.flatMap((curve) => Rows.ofCurve(curve, view, columns, isDrawable));
    const yDomain = chart === "curves" ? Rows.yDomain(rows, curves, view, isLog, isDrawable, remarks) : null;

    // A step's place on another axis is that of the first point from there on; a resume's, of the next.
    const [{ xs, series }] = curves;
    const placed = marks
      .map((mark) => ({
        ...mark,
        x: axis.countsSteps
          ? mark.step
          : xs[series.steps.findIndex((one) => one >= mark.step + (mark.line === "seam"))],
      }))
      .filter(({ x }) => x >= view[0] && x <= view[1]);
    rows.push(...placed.map((mark) => ({ ...mark })), ...(hasZero && !isLog ? [{ line: "zero" }] : []));
    remarks.push(...Rows.undrawn(curves, isLog), ...(asksLog && !isLog ? ["linear: no value above 0"] : []));
    const yScale = isLog ? "log" : "linear";
    return { chart, rows, axis, xDomain, yDomain, yScale, remarks, curves, extent, marks: placed };
  },

  ofCurve(curve, view, columns, isDrawable) {
    const { xs, raw, smooth, spread, counts, color, job } = curve;
    const { stretches, pieces } = curve.series.parts;
    const line = (name, ys, more = () => null) =>
      Thinning.kept(xs, ys, pieces, view, columns, isDrawable).map((index) => ({
        ...{
          line: name,
          series: `${curve.id} `,
          color,
          job,
          stretch: stretches[index],
          piece: pieces[index],
        },
        ...{ x: xs[index], y: ys[index], ...more(index) },
      }));
    if (curve.isAside) return line(curve.place.kind, raw);
    const banded = spread && smooth.map((y, index) => (Number.isFinite(spread[index]) ? y : NaN));
    return [
      ...(banded ? line("band", banded, (index) => ({ spread: spread[index] })) : []),
      ...(raw === smooth ? [] : line("raw", raw)),
      ...line("smooth", smooth, (index) => counts && { seeds: counts[index] }),
      ...(curve.members ?? [curve]).flatMap((member) => Rows.notFinite(member, view, columns / 2, color)),
    ];
  },

  notFinite({ xs, raw }, [from, to], columns, color) {
    const rows = new Map();
    raw.forEach((value, index) => {
      const x = xs[index];
      if (Number.isFinite(value) || !(x >= from && x <= to)) return;
      const line = value > 0 ? "inf" : value < 0 ? "-inf" : "NaN";
      rows.set(`${line} ${Math.floor(((x - from) / (to - from)) * columns)}`, { line, x, color });
    });
    return [...rows.values()];
  },

  /** Null unless the reader has asked for a log scale or for outliers to be ignored. */
  yDomain(rows, curves, [from, to], isLog, isDrawable, remarks) {
    if (!isLog && !View.flag("trim")) return null;
    let ends = Domain.extent([rows.map(({ y }) => y)]);
    if (View.flag("trim")) {
      const inView = ({ xs, raw }) =>
        raw.filter((y, index) => xs[index] >= from && xs[index] <= to && isDrawable(y));
      const arrays = curves.map(inView);
      if (arrays.some(({ length }) => length)) ends = Domain.extent(arrays.map(Domain.withoutOutliers));
      if (`${Domain.extent(arrays)}` !== `${ends}`) remarks.push("outliers lie off the chart");
    }
    if (isLog) return Domain.paddedLog(ends[0] > 0 ? ends : [1, 1], 0.05);
    const [low, high] = Domain.padded(ends, 0.05);
    // Browsers drop a path whose coordinates are huge, as those of an ignored outlier can be.
    const reach = 1000 * (high - low);
    for (const row of rows) if ("y" in row) row.y = Math.min(Math.max(row.y, low - reach), high + reach);
    return [low, high];
  },

  /** Remarks that count the values which have no place on the y axis. */
  undrawn(curves, isLog) {
    const members = curves.filter(({ isAside }) => !isAside).flatMap((curve) => curve.members ?? curve);
    const total = (count) => members.reduce((sum, member) => sum + (count(member) ?? 0), 0);
    const [nans, infinities] = ["nans", "infinities"].map((key) => total(({ place }) => place.tally[key]));
    const nonPositive =
      isLog && total(({ raw }) => raw.filter((value) => value <= 0 && value > -Infinity).length);
    return [
      nans && `◆ ${Words.whole(nans)} NaN`,
      infinities && `▲ ${Words.whole(infinities)} infinite`,
      nonPositive && `${Words.counted(nonPositive, "value")} ≤ 0 not drawn`,
    ].filter(Boolean);
  },
};
