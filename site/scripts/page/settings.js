/** The settings that differ among the listed runs: as a table, and one of them against the best value. */
const Settings = {
  FEWEST_FOR_A_SWEEP: 3,

  start() {
    for (const id of ["setting", "goal"])
      Dom.get(id).onchange = ({ target }) => View.set({ [id]: target.value });
  },

  /** Pairs of a setting and a Map from each of its values to the runs that have it. */
  differing(runs) {
    const having = (values) => runs.filter(({ entry }) => Object.hasOwn(values, entry.slug));
    return [...(Library.extra("settings") ?? [])]
      .map(([key, values]) => [key, Map.groupBy(having(values), ({ entry }) => values[entry.slug])])
      .filter(([, byValue]) => byValue.size > 1);
  },

  show(runs) {
    const settings = Settings.differing(runs);
    const state = [Library.catalog.version, settings.length, runs.map(({ entry }) => entry.slug).sort()];
    Dom.update(Dom.get("differences"), state, () => [settings.length && Settings.table(settings)]);
    Settings.showSweep(runs, settings);
  },

  table(settings) {
    const code = (text) => Dom.make("code", {}, text?.slice(0, 200) ?? "not set");
    const rows = settings.flatMap(([key, byValue]) =>
      [...byValue].slice(0, 20).map(([value, runs], index, shown) =>
        Dom.make(
          "tr",
          {},
          !index &&
            Dom.make(
              "th",
              { scope: "row", rowSpan: shown.length },
              code(key),
              byValue.size > shown.length &&
                Dom.make("small", {}, ` ${shown.length} of ${byValue.size} values`),
            ),
          Dom.make("td", {}, code(value)),
          Dom.make(
            "td",
            {},
            Words.some(
              runs.map((run) => run.shortLabel),
              12,
            ),
          ),
        ),
      ),
    );
    const head = Dom.make(
      "thead",
      {},
      Dom.make("tr", {}, ...["Setting", "Value", "Runs"].map((text) => Dom.make("th", {}, text))),
    );
    const table = Dom.make("table", { className: "prose settings" }, head, Dom.make("tbody", {}, ...rows));
    const title = Dom.make(
      "h2",
      {},
      "Settings that differ ",
      Dom.make("span", { className: "muted" }, `${settings.length}`),
    );
    return Dom.fold(
      "differences",
      false,
      "fold",
      [title],
      Dom.make("div", { className: "panel scroll" }, table),
    );
  },

  showSweep(runs, settings) {
    const count = (byValue) => [...byValue.values()].flat().length;
    const isNumeric = (byValue) =>
      [...byValue.keys()].every((value) => typeof Columns.parse(value) === "number");
    const promise = ([key, byValue]) =>
      /seed/i.test(key) ? 0 : count(byValue) * (isNumeric(byValue) ? byValue.size : 1);
    const swept = settings.filter(([, byValue]) => count(byValue) >= Settings.FEWEST_FOR_A_SWEEP);
    const keys = swept.sort((a, b) => promise(b) - promise(a)).map(([key]) => key);
    const goals = Columns.metrics(runs);
    const section = Dom.get("sweep");
    section.hidden = !keys.length || !goals.length;
    if (section.hidden) return Card.fill(section.lastElementChild, []);
    const [key, goal] = [View.oneOf("setting", keys), View.oneOf("goal", goals)];
    Dom.setOptions(
      Dom.get("setting"),
      keys.map((one) => [one, one]),
      key,
    );
    Dom.setOptions(
      Dom.get("goal"),
      goals.map((one) => [one, one]),
      goal,
    );
    const [x, y] = [`setting:${key}`, `best:${goal}`].map(Columns.named);
    const plot = async () => Settings.sweepPlot(runs, x, y);
    Card.fill(section.lastElementChild, [
      { key: "top:sweep", title: y.title, subtitle: `by ${key}`, isLazy: true, plot },
    ]);
  },

  sweepPlot(runs, setting, best) {
    const placed = runs.filter((run) => setting.text(run) !== null && Number.isFinite(best.value(run)));
    placed.sort((a, b) => Columns.compare(setting.value(a), setting.value(b)));
    const xs = placed.map(setting.value);
    const isNumeric = xs.every((x) => typeof x === "number");
    const scale = !isNumeric ? "category" : xs[0] > 0 && xs.at(-1) / xs[0] >= 30 ? "log" : "linear";
    const rows = placed.map((run, index) => ({
      x: isNumeric ? xs[index] : `${setting.text(run)} `,
      y: best.value(run),
      color: run.color,
      text: `${run.entry.label}: ${Words.number(best.value(run))} at ${setting.text(run)}`,
      href: run.link().href,
    }));
    const lacking = runs.length - placed.length;
    const remarks = [
      "each dot is a listed run; click one to open it",
      lacking && `${Words.counted(lacking, "run")} without this setting or metric`,
    ];
    return { chart: "sweep", rows, axis: { title: setting.title, scale }, remarks: remarks.filter(Boolean) };
  },
};
