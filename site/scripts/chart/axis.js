/** What lies along the x axis. Each kind has `place(run, place, series)`, which gives the x of each point. */
const Axis = {
  METRIC: "metric:",

  /** Charts whose axes have the same `key` zoom together. */
  steps(sources) {
    const title = [...new Set(sources.map(({ run, place }) => run.counterOf(place)))].sort().join(" / ");
    return { key: title, title, scale: "whole", countsSteps: true, place: (run, place, { steps }) => steps };
  },

  chosen(sources) {
    const key = View.get("x") ?? "";
    const axis =
      new Map(Object.entries(Axis.FIXED)).get(key) ?? (key.startsWith(Axis.METRIC) && Axis.metric(key));
    return axis ? { key, scale: "linear", ...axis } : Axis.steps(sources);
  },

  FIXED: {
    hours: {
      title: "hours since the run began",
      needs: "times",
      say: (x) => `${Words.number(x)} h`,
      place: (run, place, { times }) => times.map((time) => (time - run.began) / 3600),
    },
    clock: {
      title: "time (UTC)",
      scale: "clock",
      needs: "times",
      say: (x) => Words.moment(x),
      place: (run, place, { times }) => times.map((time) => time * 1000),
    },
    percent: {
      title: "percent of the run",
      say: (x) => `${Words.number(x, 3)}%`,
      place(run, place, { steps }) {
        const alike = [...run.current.values()].filter(({ counter }) => counter === place.counter);
        const tallies = (alike.length ? alike : [place]).map(({ tally }) => tally);
        const [first, last] = Domain.extent(tallies.map((tally) => [tally.first_step, tally.last_step]));
        return steps.map((step) => (last > first ? (100 * (step - first)) / (last - first) : 100));
      },
    },
  },

  metric(key) {
    const metric = key.slice(Axis.METRIC.length);
    const title = Library.about(metric).name ?? metric;
    return {
      title,
      needs: `rising ${title}`,
      say: (x) => `${title} ${Words.number(x, 6)}`,
      async place(run, place, { steps }) {
        const along = run.current.get(metric);
        const isUsable = along && Axis.rises(along) && along.counter === place.counter;
        return isUsable ? (await run.series(along)).valuesAt(steps) : steps.map(() => NaN);
      },
    };
  },

  rises: ({ tally }) => !tally.falls && tally.high > tally.low && tally.points > 2,

  /** The choices for these runs, as pairs of value and text. */
  options(runs) {
    const rising = runs.flatMap((run) =>
      [...run.current.values()].filter(Axis.rises).map(({ metric }) => metric),
    );
    if (View.get("x")?.startsWith(Axis.METRIC)) rising.push(View.get("x").slice(Axis.METRIC.length));
    return [
      ["step", "Step"],
      ["percent", "% of the run"],
      ["hours", "Hours"],
      ["clock", "Time"],
      ...[...new Set(rising)]
        .sort(Words.compare)
        .map((one) => [Axis.METRIC + one, Library.about(one).name ?? one]),
    ];
  },
};
