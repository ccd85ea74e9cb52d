/** Every metric of some runs, grouped by prefix and searchable. */
const Gallery = {
  /** With more metrics than this, groups start closed; and no group shows more at once. */
  MANY: 200,
  groups: new Map(),
  query: "",

  start() {
    const search = Dom.get("search");
    search.oninput = () => View.set({ q: search.value || null });
    addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target.matches("input, select")) return;
      event.preventDefault();
      search.focus();
    });
  },

  /** A card that compares `key`, a metric or a role, across runs. `options` are those of `Curves` and `Rows`. */
  card(runs, key, { isRole = false, title, ...options } = {}) {
    const sources = runs.flatMap((run) => {
      const metric = isRole ? run.resolve(key) : key;
      const places = [run.current.get(metric), ...(Controls.isOn("retired") ? run.setAside(metric) : [])];
      return places.filter(Boolean).map((place) => ({ run, place }));
    });
    if (!sources.length) return null;
    const metrics = [...new Set(sources.map(({ place }) => place.metric))];
    const name = (metrics.length === 1 && Library.about(metrics[0]).name) || title || key;
    // Seams and notes are at the optimizer's steps, and mean nothing on another counter.
    const stepping = new Set(sources.filter(({ place }) => !place.counter).map(({ run }) => run));
    const marks = [...stepping].flatMap((run) => Gallery.marks(run, options.hasSeams, runs.length > 1));
    return {
      key: isRole ? `top:${key}` : key,
      title: name,
      // Drawing it ahead would load the files of all the other metrics.
      isLazy: sources.some(({ place }) => place.pack && place.layout.ranges.length),
      subtitle: metrics
        .filter((metric) => metric.toLowerCase() !== name.toLowerCase() || metrics.length > 1)
        .join(", "),
      notes: [
        ...metrics.map((metric) => Library.about(metric).note).filter(Boolean),
        ...Gallery.notes(sources),
      ],
      plot: async (width) => Rows.plot(await Curves.load(sources, options), width, { ...options, marks }),
    };
  },

  marks({ head, shortLabel }, hasSeams, isAmongOthers) {
    const seams = hasSeams ? head.seams.map(([step, text]) => ({ line: "seam", step, text })) : [];
    const notes = head.notes
      .filter(({ step }) => step !== null)
      .map(({ step, note }) => ({
        line: "note",
        step,
        text: isAmongOthers ? `${shortLabel}: ${note}` : note,
      }));
    const { run, step } = Moment.chosen() ?? {};
    const picked = run?.head === head ? [{ line: "picked", step, text: "" }] : [];
    return [...seams, ...notes, ...picked];
  },

  /** What is known about how these series were logged, such as that the console rounded them. */
  notes(sources) {
    const found = sources.flatMap(({ run, place }) =>
      run.head.notes
        .filter(({ metric }) => !place.job && metric === place.metric)
        .map(({ note }) => ({ run, note })),
    );
    return [...Map.groupBy(found, ({ note }) => note)].map(([note, some]) =>
      RunPage.slug ? note : `${Words.some(some.map(({ run }) => run.shortLabel))}: ${note}`,
    );
  },

  /** A metric is found by its key, its configured name, and the title of a role that it plays. */
  searchTexts(runs) {
    const titles = new Map(Library.catalog.headline);
    const roles = Map.groupBy(
      runs.flatMap((run) => [...run.roles]),
      ([, metric]) => metric,
    );
    return (metric) => {
      const played = (roles.get(metric) ?? []).map(([role]) => titles.get(role) ?? role.replaceAll("_", " "));
      return [metric, Library.about(metric).name, ...new Set(played)].filter(Boolean);
    };
  },

  show(runs, options) {
    const query = View.get("q") ?? "";
    Dom.setField(Dom.get("search"), query);
    const isDrawn = ({ kind, job }) => kind === "current" || (job && Controls.isOn("retired"));
    const all = new Set(runs.flatMap((run) => run.places.filter(isDrawn).map(({ metric }) => metric)));
    const matches = Words.matcher(query);
    const textsOf = Gallery.searchTexts(runs);
    const isFound = (metric) => matches(metric) || matches(textsOf(metric).join(" "));
    const metrics = [...all].filter(isFound).sort(Words.compare);
    if (query !== Gallery.query) for (const group of Gallery.groups.values()) group.isOpen = null;
    Gallery.query = query;
    const byPrefix = Gallery.byPrefix(metrics);
    for (const [prefix, { grid }] of Gallery.groups) if (!byPrefix.get(prefix)?.length) Card.fill(grid, []);
    const folds = [...byPrefix]
      .filter(([, members]) => members.length)
      .map(([prefix, members]) => {
        const group = Gallery.group(prefix);
        const isOpen = (group.fold.open = group.isOpen ?? metrics.length <= Gallery.MANY);
        group.count.textContent =
          members.length > Gallery.MANY
            ? `first ${Gallery.MANY} of ${members.length}; search for the others`
            : members.length;
        Card.fill(
          group.grid,
          isOpen ? members.slice(0, Gallery.MANY).map((metric) => Gallery.card(runs, metric, options)) : [],
        );
        return group.fold;
      });
    Dom.arrange(Dom.get("gallery"), folds);
    Dom.get("gallery-section").hidden = !all.size;
    Object.assign(Dom.get("no-match"), {
      hidden: metrics.length > 0,
      textContent: `No metric matches “${query}”.`,
    });
  },

  /** Metrics with no prefix, or alone in theirs, come last under the empty one. */
  byPrefix(metrics) {
    const groups = new Map();
    for (const metric of metrics) {
      const prefix = metric.slice(0, Math.max(0, metric.indexOf("/")));
      if (!groups.has(prefix)) groups.set(prefix, []);
      groups.get(prefix).push(metric);
    }
    const isGroup = ([prefix, members]) => prefix && members.length > 1;
    const others = [...groups].filter((group) => !isGroup(group)).flatMap(([, members]) => members);
    return new Map([...[...groups].filter(isGroup), ["", others]]);
  },

  group(prefix) {
    if (!Gallery.groups.has(prefix)) {
      const group = {
        grid: Dom.make("div", { className: "grid" }),
        count: Dom.make("span", { className: "muted" }),
      };
      const onclick = (event) => {
        event.preventDefault();
        group.isOpen = !group.fold.open;
        View.set({});
      };
      const summary = Dom.make(
        "summary",
        { onclick },
        Dom.make("h3", {}, prefix || "Other", " ", group.count),
      );
      group.fold = Dom.make("details", { className: "fold" }, summary, group.grid);
      Gallery.groups.set(prefix, group);
    }
    return Gallery.groups.get(prefix);
  },
};
