/** The columns of the table of runs. Each has a `title`, a `value` to sort by, and the contents of a `cell`. */
const Columns = {
  LOWER_IS_BETTER: /loss|error|perplexity|(^|[^a-z])(ppl|wer|cer|r?mse|mae|nll|bpb|time)([^a-z]|$)/i,
  small: (text, title = "") => Dom.make("small", { title }, text),

  usual: () => [
    {
      key: "label",
      title: "Run",
      value: ({ entry }) => entry.label,
      cell: (run) => [
        run.link(),
        run.entry.label !== run.entry.run && Columns.small(run.entry.run),
        ...run.entry.tags.map((tag) => Dom.make("span", { className: "tag" }, tag)),
        run.entry.note && Dom.make("small", { className: "run-note", title: run.entry.note }, run.entry.note),
      ],
    },
    {
      key: "state",
      title: "State",
      value: ({ entry }) => entry.state,
      cell: ({ entry: { state, warnings } }) => [
        Marks.state(state),
        " ",
        warnings.length &&
          Dom.make(
            "span",
            { className: "tag warn", title: warnings.map(({ message }) => message).join("\n") },
            `! ${warnings.length}`,
          ),
      ],
    },
    {
      key: "step",
      title: "Step",
      value: ({ entry }) => entry.step,
      cell: ({ entry }) => Columns.progress(entry),
    },
    {
      key: "activity",
      title: "Last activity",
      value: ({ entry }) => entry.activity || null,
      cell: ({ entry }) => [Marks.ago(entry.activity)],
    },
    {
      key: "jobs",
      title: "Jobs",
      value: ({ entry }) => entry.jobs,
      cell: ({ entry }) => [
        `${entry.jobs}`,
        entry.retired_jobs && Columns.small(`${entry.retired_jobs} retired`),
      ],
    },
    {
      key: "value",
      title: "Latest",
      value: ({ entry }) => entry.lead?.value,
      cell: ({ entry: { lead } }) => [
        lead
          ? Dom.make(
              "div",
              {},
              Marks.sketch(lead.sketch),
              Dom.make("b", {}, Words.number(lead.value ?? NaN)),
              Dom.make("small", { title: lead.title }, ...Dom.breakable(lead.title)),
            )
          : Columns.small("no metrics yet"),
      ],
    },
  ],

  progress({ step, total_steps: total, counts_records: countsRecords, time_left: left }) {
    if (step === null) return ["–"];
    return [
      Dom.make(
        "span",
        {},
        Words.whole(step),
        total && Dom.make("span", { className: "muted" }, ` / ${Words.whole(total)}`),
      ),
      total && Dom.make("progress", { max: total, value: step }),
      countsRecords && Columns.small("records"),
      left && Columns.small(`${left} left`),
    ];
  },

  /** The keys of the reader's own columns, such as `best:reward`, `last:loss` and `setting:lr`. */
  chosenKeys: () => (View.list("columns") ?? []).map((key) => key.replaceAll("\u001f", ",")),
  choose: (keys) =>
    View.set({ columns: [...new Set(keys)].map((key) => key.replaceAll(",", "\u001f")).join(",") || null }),

  all: () => [...Columns.usual(), ...Columns.chosenKeys().map(Columns.named).filter(Boolean)],

  named(key) {
    const [, kind, name] = key.match(/^(best|last|setting):(.+)/s) ?? [];
    if (!kind) return null;
    if (kind === "setting") {
      const text = ({ entry }) => {
        const values = Library.extra("settings")?.get(name) ?? {};
        return Object.hasOwn(values, entry.slug) ? values[entry.slug] : null;
      };
      return {
        key,
        isOwn: true,
        title: name,
        text,
        value: (run) => Columns.parse(text(run)),
        cell: (run) => [text(run) ?? "–"],
      };
    }
    const isLowest = Columns.LOWER_IS_BETTER.test(name);
    const title = `${kind === "last" ? "Last" : isLowest ? "Lowest" : "Highest"} ${Library.about(name).name ?? name}`;
    const value = (run) => Columns.valuesOf(run, name)?.[kind === "last" ? 0 : isLowest ? 1 : 2];
    return { key, isOwn: true, title, value, cell: (run) => [Words.number(value(run))] };
  },

  /** The last, lowest and highest value of a role or metric. A run's head is newer than the file of all runs. */
  valuesOf(run, name) {
    const { roles = {}, metrics = {} } =
      run.head?.values ?? Library.extra("values")?.get(run.entry.slug) ?? {};
    const metric = Object.hasOwn(roles, name) ? roles[name] : name;
    return Object.hasOwn(metrics, metric) ? metrics[metric] : null;
  },

  /** The roles and metrics of these runs, as far as they are loaded. */
  metrics(runs) {
    const all = runs
      .map((run) => run.head?.values ?? Library.loaded.values?.get(run.entry.slug))
      .filter(Boolean);
    const names = (part) => new Set(all.flatMap((values) => Object.keys(values[part])));
    const [roles, metrics] = [names("roles"), names("metrics")];
    const first = Library.catalog.headline
      .map(([key]) => key)
      .filter((key) => roles.has(key) || metrics.has(key));
    return [...new Set([...first, ...[...metrics].sort(Words.compare)])];
  },

  /** A setting as a number, if it is one. */
  parse: (text) => (text?.trim() && Number.isFinite(Number(text)) ? Number(text) : text),
  compare: (a, b) => (typeof a === "number" && typeof b === "number" ? a - b : Words.compare(`${a}`, `${b}`)),
};
