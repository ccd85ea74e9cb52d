/** The page of one run. */
const RunPage = {
  slug: document.body.dataset.run ?? (Files.isEmbedded ? View.get("run") : null),
  isWatched: (run) => run.entry.slug === RunPage.slug,

  start() {
    if (Files.isEmbedded) Dom.get("overview-body").replaceWith(Dom.get("run-body").content);
    Controls.start({ retired: true });
    // It moves into the histogram's card, which may come and go.
    RunPage.distribution = Dom.get("distribution");
  },

  async show() {
    const run = Library.runs.get(RunPage.slug);
    Dom.fill(Dom.get("notices"), Library.catalog.sections.notices);
    Dom.get("charts").hidden = !run;
    if (!run)
      return Dom.fill(Dom.get("facts"), '<p class="empty">This run has been merged, renamed or removed.</p>');
    if (!run.head) await run.loadHead();
    Dom.get("missing").hidden = !run.isMissing;
    if (!run.head) return;
    const home = Dom.get("home").getAttribute("href").replace("#", "");
    Dom.update(Dom.get("crumb"), [run.entry.project, Projects.all().size], () => [
      Projects.all().size > 1 && Projects.link(run.entry.project, home),
    ]);
    document.body.style.setProperty("--run", run.color);
    for (const [id, html] of Object.entries(run.head.sections))
      Dom.fill(id === "distribution" ? RunPage.distribution : Dom.get(id), html);
    Controls.show([run]);
    Card.fill(Dom.get("headline"), RunPage.headline(run).filter(Boolean));
    for (const id of ["components", "hours", "solving"]) {
      const cards = RunPage[id](run);
      Dom.get(id).hidden = !cards.length;
      Card.fill(Dom.get(id).lastElementChild, cards);
    }
    Gallery.show([run], { hasSeams: true });
    Rollouts.show(run);
  },

  withTrend(run, key, options) {
    const card = Gallery.card([run], key, { hasSeams: true, isRole: true, ...options });
    const change = run.trends.get(run.resolve(key)) ?? null;
    const help = "The mean of the last tenth of the points minus the mean of the first tenth";
    return card && { ...card, badge: change !== null && { text: `trend ${Words.signed(change, 3)}`, help } };
  },

  headline(run) {
    const { histogram } = run.head.summary;
    RunPage.distribution.hidden = !histogram.length;
    return [
      RunPage.withTrend(run, "reward", { title: "Reward", hasZero: true, hasBand: true }),
      histogram.length && {
        key: "top:histogram",
        title: "Reward distribution",
        footer: RunPage.distribution,
        plot: async () => ({
          chart: "histogram",
          rows: histogram.map((bin) => ({ ...bin, color: run.color })),
          axis: { title: run.resolve("reward") },
        }),
      },
      RunPage.withTrend(run, "long_term_reward", { title: "Long-term reward", hasZero: true }),
      RunPage.withTrend(run, "loss", { title: "Loss" }),
    ];
  },

  /** A card of several of a run's own series, told apart by colour. */
  together(run, places, labelOf, options) {
    const { palette } = Library.catalog;
    const colorOf = (index) => Theme.visible(palette[index % palette.length]);
    const sources = places.map((place, index) => ({
      run,
      place,
      label: labelOf(place),
      color: colorOf(index),
    }));
    return async (width) => Rows.plot(await Curves.load(sources), width, { hasZero: true, ...options });
  },

  components(run) {
    const places = [...run.components.keys()].map((metric) => run.current.get(metric)).filter(Boolean);
    const nameOf = ({ metric }) => Library.about(metric).name ?? run.components.get(metric);
    const cards = places.map(({ metric, tally }) => {
      const card = RunPage.withTrend(run, metric, { title: run.components.get(metric), hasZero: true });
      const isSilent = tally.low === 0 && tally.high === 0;
      return isSilent ? { ...card, badge: { text: "no signal", help: "Every value is zero" } } : card;
    });
    // Parts on different counters cannot be added up, so each counter has its own stack.
    const piles = [...Map.groupBy(places, ({ counter }) => counter).values()].filter(
      ({ length }) => length > 1,
    );
    const stacks = piles.map((pile, index) => ({
      key: `top:stack${index || ""}`,
      title: "Stacked",
      subtitle: `as logged, without weights${pile.length < places.length ? `; those by ${run.counterOf(pile[0])}` : ""}`,
      plot: RunPage.together(run, pile, nameOf, { chart: "stack" }),
    }));
    return [...stacks, ...cards];
  },

  hours({ head }) {
    const [{ timeline }, names] = [head.summary, head.job_names];
    const total = (rows) => rows.reduce((sum, { hours }) => sum + hours, 0);
    const say = (hours) => (hours < 1 ? `${Words.number(60 * hours, 2)} min` : `${Words.number(hours, 3)} h`);
    const whole = total(timeline);
    if (!whole) return [];
    const keys = [...Map.groupBy(timeline, ({ meaning }) => meaning)].map(([meaning, some]) => {
      const hours = total(some);
      return [
        some[0].color,
        meaning,
        hours ? `${say(hours)}, ${Math.round((100 * hours) / whole)}%` : Words.counted(some.length, "job"),
      ];
    });
    const rows = () =>
      timeline.map((row) => ({
        ...row,
        name: `job ${names[row.job]}`,
        text: `Job ${names[row.job]}: ${say(row.hours)} ${row.meaning}`,
      }));
    const plot = async () => ({ chart: "timeline", rows: rows(), axis: { title: "hours" }, keys });
    return [
      {
        key: "top:hours",
        title: "Wall time",
        subtitle: say(whole) + (head.summary.has_estimated_times ? ", from estimated times" : ""),
        plot,
      },
    ];
  },

  solving(run) {
    const charts = [
      ...(run.head.roles.reward ? [] : [["Mean reward", "rollout reward"]]),
      ["Solve rate", "solve rate"],
      ["Groups in which all pass or all fail", "all "],
    ];
    const cards = charts.flatMap(([title, part]) => {
      const places = run.places.filter(({ kind, metric }) => kind === "rollouts" && metric.includes(part));
      return places.length
        ? [{ key: `top:${title}`, title, plot: RunPage.together(run, places, ({ metric }) => metric) }]
        : [];
    });
    return [...cards, TaskChart.card(run)].filter(Boolean);
  },
};
