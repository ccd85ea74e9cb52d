/** The front page of a site with several projects, and which runs an overview is about. */
const Projects = {
  RUNS_NAMED: 4,

  /** The runs of each project that has any to list. */
  all: () =>
    Map.groupBy(
      [...Library.runs.values()].filter((run) => run.isListed),
      ({ entry }) => entry.project,
    ),

  /** A link with any view in it is one to an overview. */
  isFront: () => [...View.chosen.keys()].every((key) => key === "theme") && Projects.all().size > 1,

  /** Those of the chosen project, or of all; listed or not. */
  runs() {
    const project = View.get("project");
    return [...Library.runs.values()].filter(({ entry }) => project === null || entry.project === project);
  },

  link(project, page = "") {
    return Dom.make("a", { href: `${page}#${new URLSearchParams({ project })}` }, project || "(no project)");
  },

  show() {
    const latest = (runs) => Math.max(...runs.map(({ entry }) => entry.activity));
    const projects = [...Projects.all()].sort(([, a], [, b]) => latest(b) - latest(a));
    const runs = projects.flatMap(([, some]) => some);
    const state = runs.map(({ entry }) => entry.version).concat(Theme.isDark);
    Dom.update(Dom.get("projects"), state, () => [
      Dom.make(
        "div",
        { className: "heading lead" },
        Dom.make("h1", {}, Words.counted(projects.length, "project")),
        ...Marks.states(runs),
        Dom.make("a", { href: "#all=1" }, `All ${Words.counted(runs.length, "run")}`),
      ),
      Dom.make(
        "div",
        { className: "projects" },
        ...projects.map(([name, some]) => Projects.panel(name, some)),
      ),
    ]);
  },

  panel(name, runs) {
    const newest = runs.toSorted((a, b) => b.entry.activity - a.entry.activity);
    const alertOf = ({ entry }) => entry.warnings.find(({ kind }) => !["doubt", "completed"].includes(kind));
    const troubled = newest.filter(alertOf);
    const running = newest.filter(({ entry }) => ["running", "queued"].includes(entry.state));
    const others = newest.filter((run) => !alertOf(run) && !running.includes(run));
    const progress = ({ entry: { state, step, time_left: left } }) =>
      state === "queued" ? state : `step ${Words.whole(step ?? 0)}${left ? ` · ${left} left` : ""}`;
    const list = (title, some, detail) => {
      const rest = some.length - Projects.RUNS_NAMED;
      const items = some
        .slice(0, Projects.RUNS_NAMED)
        .map((run) =>
          Dom.make(
            "li",
            { title: alertOf(run)?.message ?? "" },
            run.link(run.shortLabel),
            Dom.make("small", {}, ...detail(run)),
          ),
        );
      const more = rest > 0 && Dom.make("li", {}, Dom.make("small", {}, `and ${Words.whole(rest)} more`));
      return some.length ? [Dom.make("h3", {}, title), Dom.make("ul", {}, ...items, more)] : [];
    };
    const panel = Dom.make(
      "section",
      { className: "panel project" },
      Dom.make("h2", {}, Projects.link(name), Dom.make("small", {}, Words.counted(runs.length, "run"))),
      Dom.make("p", {}, ...Marks.states(runs)),
      ...list("Needs a hand", troubled, (run) => [Marks.kind(alertOf(run).kind)]),
      ...list("Running", running, (run) => [progress(run)]),
      ...list("Changed lately", others, ({ entry }) => [`${entry.state} `, Marks.ago(entry.activity)]),
    );
    // Panels differ much in height, so each takes as many of the grid's rows as it has lines.
    panel.style.gridRow = `span ${panel.querySelectorAll("h3, li").length + 4}`;
    return panel;
  },
};
