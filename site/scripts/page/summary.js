/** The head of an overview, with its warnings; and, under the table, the runs that it leaves out. */
const Summary = {
  MOST_LISTED: 300,

  show(runs) {
    const listed = runs.filter((run) => run.isListed);
    const state = [Library.catalog.version, View.get("project")];
    Dom.update(Dom.get("summary"), state, () => [
      Summary.heading(listed),
      !Library.runs.size &&
        Dom.make(
          "p",
          { className: "empty" },
          ...Dom.prose(
            "No metrics have been found yet. `runstitch explain FILE` says what is read from a log.",
          ),
        ),
      Library.runs.size &&
        !runs.length &&
        Dom.make(
          "p",
          { className: "empty" },
          "There is no such project now. ",
          Dom.make("a", { href: "#" }, "See all"),
        ),
      Summary.warnings(listed),
    ]);
    Dom.update(Dom.get("unlisted"), state, () => [
      Summary.unlisted(
        "hidden",
        runs.filter(({ entry }) => entry.hidden),
        (count) => Words.counted(count, "hidden run"),
      ),
      Summary.unlisted(
        "other",
        runs.filter(({ entry }) => !entry.hidden && !entry.is_training),
        (count) => `${Words.counted(count, "job")} that ${count === 1 ? "is" : "are"} no training`,
      ),
    ]);
  },

  heading(runs) {
    const total = (key) => runs.reduce((sum, { entry }) => sum + entry[key], 0);
    const { problems } = Library.catalog.settings;
    const count = Words.counted(runs.length, "run");
    const project = View.get("project");
    const reveal = () => {
      Dom.get("problems").querySelector("details").open = true;
      Dom.get("problems").scrollIntoView();
    };
    const muted = (text, title = "") => Dom.make("span", { className: "muted", title }, text);
    return Dom.make(
      "div",
      { className: "heading lead" },
      Projects.all().size > 1 && Dom.make("a", { href: "#", className: "crumb" }, "Projects"),
      Dom.make("h1", {}, project || count),
      project && muted(count),
      ...Marks.states(runs),
      total("retired_jobs") &&
        muted(
          Words.counted(total("retired_jobs"), "retired job"),
          "Jobs that trained, but are not in their run's current series. Tick Retired to draw them.",
        ),
      total("folded_warnings") &&
        muted(
          Words.counted(total("folded_warnings"), "past alert"),
          "Resolved or old. Each run's page lists its own.",
        ),
      problems &&
        project === null &&
        Dom.make(
          "button",
          { className: "link", onclick: reveal },
          Words.counted(problems, "reading problem"),
        ),
    );
  },

  warnings(runs) {
    const warned = runs.filter(({ entry }) => entry.warnings.length);
    const all = warned.flatMap((run) => run.entry.warnings.map((warning) => ({ run, ...warning })));
    if (!all.length) return null;
    all.sort(
      (a, b) => (a.kind === "doubt") - (b.kind === "doubt") || b.run.entry.activity - a.run.entry.activity,
    );
    const items = all
      .slice(0, Summary.MOST_LISTED)
      .map(({ run, kind, message, step }) =>
        Dom.make(
          "li",
          {},
          run.link(run.entry.label, step),
          " ",
          Marks.kind(kind),
          " ",
          ...Dom.prose(message),
        ),
      );
    const kinds =
      all.length > 3 &&
      Dom.make("span", { className: "muted" }, [...new Set(all.map(({ kind }) => kind))].join(", "));
    const summary = [
      Dom.make("b", {}, Words.counted(all.length, "warning")),
      ` in ${Words.counted(warned.length, "run")}`,
      kinds,
    ];
    return Dom.fold(
      "attention",
      all.length <= 3,
      "panel attention",
      summary,
      Dom.make("ul", { className: "scroll" }, ...items),
    );
  },

  unlisted(name, runs, title) {
    const items = runs.map((run) =>
      Dom.make("li", {}, run.link(), " ", Dom.make("small", {}, run.entry.state)),
    );
    return (
      runs.length &&
      Dom.fold(
        name,
        false,
        "unlisted",
        [title(runs.length)],
        Dom.make("ul", { className: "scroll" }, ...items),
      )
    );
  },
};
