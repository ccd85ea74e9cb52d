/**
 * Turns the series that a chart names into curves: x and y arrays under the reader's settings.
 *
 * A source is `{ run, place }` and may override `label` and `color`. A curve has `xs`, `raw` and `smooth`,
 * and may have `spread`, the half-width of a band, and `counts`, the number of seeds at each point.
 */
const Curves = {
  /** With fewer buckets of an outline in view, the points themselves are loaded. */
  FEWEST_BUCKETS: 64,
  /** A chart loads up to this many points to smooth them just as the reader asked. */
  MOST_POINTS: 2_000_000,
  /** And this many to smooth them as configured, which holds for a page's first charts too. */
  MOST_POINTS_AT_FIRST: 150_000,

  async load(sources, { groupsSeeds = false, hasBand = false } = {}) {
    const remarks = [];
    const along = (axis) =>
      Promise.all(sources.map((source) => Curves.fromSource(source, axis, sources.length)));
    let axis = Axis.chosen(sources);
    let curves = await along(axis);
    const unplaced = curves.filter(({ extent }) => !extent);
    if (unplaced.length === curves.length) {
      remarks.push(`no ${axis.needs} in the log`);
      axis = Axis.steps(sources);
      curves = await along(axis);
    } else if (unplaced.length) {
      remarks.push(`no ${axis.needs} for ${Words.some([...new Set(unplaced.map(({ label }) => label))])}`);
      curves = curves.filter(({ extent }) => extent);
    }
    const current = curves.filter(({ isAside }) => !isAside);
    if (axis.countsSteps && axis.title.includes(" / ")) {
      const others = Map.groupBy(current, ({ run, place }) => run.counterOf(place));
      others.delete("step");
      for (const [counter, some] of others)
        remarks.push(`${Words.some(some.map(({ label }) => label))}: x is the ${counter}`);
    }
    const estimated = current.filter(
      ({ run }) => axis.needs === "times" && run.head.summary.has_estimated_times,
    );
    if (estimated.length)
      remarks.push(`≈ times are estimated for ${Words.some(estimated.map(({ label }) => label))}`);
    remarks.push(...Curves.describeSmoothing(current));
    if (hasBand && current.length && !current[0].series.isOutline)
      remarks.push(await Curves.addBand(current[0]));
    const shown = groupsSeeds && axis.countsSteps ? Curves.groupSeeds(curves, remarks) : curves;
    return { curves: shown, axis, remarks };
  },

  async fromSource({ run, place, label, color }, axis, curveCount) {
    const isAside = Boolean(place.job);
    let smoother = isAside ? ["ema", 0] : Controls.smoother(run.smoothers.get(place.metric));
    let series = await run.series(place);
    let xs = await axis.place(run, place, series);
    const extent = xs.some(Number.isFinite) && Domain.extent([xs]);
    if (series.isOutline && extent) {
      const span = Curves.spanToLoad(
        place,
        series.steps,
        xs,
        View.zoom(axis.key) ?? extent,
        smoother,
        curveCount,
      );
      if (span) {
        series = await run.points(place, ...span);
        xs = await axis.place(run, place, series);
      } else if (!Smoothing.isOff(smoother)) smoother = ["mean", place.bucket];
    }
    const job = isAside ? run.head.job_names[place.job] : undefined;
    const name = label ?? run.shortLabel;
    return {
      ...{ run, place, series, xs, extent, isAside, job, smoother },
      id: label ?? run.entry.slug,
      label: isAside ? `${RunPage.slug ? "Job" : `${name}, job`} ${job}, ${place.kind}` : name,
      fullLabel: label ?? run.entry.label,
      color: isAside ? "var(--faint)" : (color ?? run.color),
      raw: series.values,
      smooth: series.smoothed(smoother),
    };
  },

  /** The steps whose points a long series needs for this view, or null if its outline serves. */
  spanToLoad({ tally, bucket }, steps, xs, [left, right], smoother, curveCount) {
    const from = steps[xs.findLastIndex((x) => x <= left)] ?? steps[0];
    const to = steps[xs.findIndex((x) => x >= right)] ?? steps.at(-1);
    const spacing = (tally.last_step - tally.first_step) / tally.points;
    const configured = Library.catalog.smoother ? Curves.MOST_POINTS_AT_FIRST : 0;
    const budget = Smoothing.isOff(smoother)
      ? 0
      : View.number("strength") === null
        ? configured
        : Curves.MOST_POINTS;
    const most = Math.max(Curves.FEWEST_BUCKETS * bucket, budget / curveCount);
    // After 20 windows, an EMA has forgotten all that a double can hold.
    const lead = Smoothing.windowOf(smoother) * (smoother[0] === "ema" ? 20 : 2) * spacing;
    return (to - from) / spacing <= most ? [from - lead, to] : null;
  },

  describeSmoothing(curves) {
    const smoothers = curves.map(({ smoother }) => smoother).filter((smoother) => !Smoothing.isOff(smoother));
    const remarks = [...Map.groupBy(smoothers, ([kind]) => kind)].map(([kind, some]) => {
      const ends = [...new Set(Domain.extent([some.map(([, strength]) => strength)]))];
      return kind === "ema" ? `EMA ${ends.join(" to ")}` : `mean of ${ends.map(Words.whole).join(" to ")}`;
    });
    if (curves.some(({ series }) => series.isOutline)) remarks.push("zoom in for every point");
    return remarks;
  },

  /** Returns which deviation the band shows. */
  async addBand(curve) {
    const { run, series } = curve;
    const { window } = Library.catalog.settings;
    const place = run.current.get(run.head.deviation);
    if (!place) {
      curve.spread = Smoothing.deviation(series, window);
      return `band: ±1 std, rolling over ${window} points`;
    }
    const { steps, values } = await run.points(place, series.steps[0], series.steps.at(-1));
    const logged = new Map(Array.from(steps, (step, index) => [step, values[index]]));
    curve.spread = series.steps.map((step) => logged.get(step) ?? NaN);
    return `band: ±1 std, logged ${place.metric}`;
  },

  /** The outlines of long seeds have no steps in common, and so stay apart. */
  groupSeeds(curves, remarks) {
    const isGroupable = ({ isAside, series }) => !isAside && !series.isOutline;
    const groups = Map.groupBy(curves, (curve) => (isGroupable(curve) && curve.run.entry.group) || curve);
    if (groups.size < curves.length) remarks.push("band: ±1 std across seeds");
    return [...groups].map(([group, members]) => {
      if (members.length === 1) return members[0];
      const across = (key) =>
        Statistics.acrossSeeds(members.map((one) => ({ steps: one.series.steps, values: one[key] })));
      const isSmoothed = members.some(({ raw, smooth }) => raw !== smooth);
      const raw = across("raw");
      const smooth = isSmoothed ? across("smooth") : raw;
      return {
        ...members[0],
        ...{ members, label: group, fullLabel: group, xs: raw.steps, raw: raw.means },
        ...{ smooth: smooth.means, spread: smooth.stds, counts: raw.counts },
        series: new Series([raw.steps, null, raw.means]),
        extent: Domain.extent(members.map(({ extent }) => extent)),
      };
    });
  },
};
