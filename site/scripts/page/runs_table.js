/** The table of runs: sorting, ticking, choosing columns, and keeping its rows current. */
const RunsTable = {
  /** Rows are made this many at a time, as the reader scrolls. */
  PAGE: 100,
  pages: 1,
  /** The runs that pass the filter, in order. */
  listed: [],

  start() {
    const table = Dom.get("runs");
    Dom.get("filter").oninput = ({ target }) => View.set({ filter: target.value || null });
    Dom.get("pick-all").onchange = ({ target }) => Chosen.toggle(RunsTable.listed, target.checked);
    table.parentElement.onscroll = ({ target }) => {
      const isNearEnd = target.scrollHeight - target.scrollTop < 3 * target.clientHeight;
      if (!isNearEnd || RunsTable.pages * RunsTable.PAGE >= RunsTable.listed.length) return;
      RunsTable.pages++;
      RunsTable.show(Chosen.runs());
    };
    const adder = Dom.get("add-column");
    adder.onfocus = adder.onpointerenter = () => void Library.extra("values");
    adder.onchange = () => Columns.choose([...Columns.chosenKeys(), adder.value]);
    const picker = Dom.get("picker");
    picker.ontoggle = () => RunsTable.showPicker(new Set(Chosen.runs()));
    picker.addEventListener("keydown", ({ key }) => {
      if (key !== "Escape") return;
      picker.open = false;
      picker.firstElementChild.focus();
    });
    addEventListener("pointerdown", ({ target }) => picker.contains(target) || (picker.open = false));
  },

  show(chosenRuns) {
    const chosen = new Set(chosenRuns);
    const all = Projects.runs().filter((run) => run.isListed || chosen.has(run));
    const columns = Columns.all();
    Dom.setField(Dom.get("filter"), View.get("filter") ?? "");
    Dom.setOptions(Dom.get("filters"), Filter.suggestions(all));
    const listed = (RunsTable.listed = RunsTable.sorted(Filter.apply(all), columns));
    RunsTable.showHeadings(columns);
    const rows = listed
      .slice(0, RunsTable.pages * RunsTable.PAGE)
      .map((run) => RunsTable.rowOf(run, columns, chosen.has(run)));
    Dom.arrange(Dom.get("runs").tBodies[0], rows);
    const ticked = listed.filter((run) => chosen.has(run)).length;
    Object.assign(Dom.get("pick-all"), {
      checked: ticked > 0 && ticked === listed.length,
      indeterminate: ticked > 0 && ticked < listed.length,
    });
    const counts = [
      listed.length < all.length && `${Words.whole(listed.length)} listed`,
      chosen.size < all.length && `${Words.whole(chosen.size)} of ${Words.whole(all.length)} charted`,
    ];
    Dom.get("selection").textContent = counts.filter(Boolean).join(" · ");
    RunsTable.showAdder(all);
    RunsTable.showPicker(chosen);
  },

  order() {
    const order = View.get("sort") ?? "";
    return order.startsWith("-") ? [-1, order.slice(1)] : [1, order];
  },

  /** Unsorted, the runs that are charted by default lead. Sorting by activity would shuffle live rows. */
  sorted(runs, columns) {
    const [sign, key] = RunsTable.order();
    const column = columns.find((one) => one.key === key);
    if (!column) return runs.sort((a, b) => Chosen.byDefault.has(b) - Chosen.byDefault.has(a));
    const values = new Map(runs.map((run) => [run, column.value(run) ?? null]));
    return runs.sort((a, b) => {
      const [x, y] = [values.get(a), values.get(b)];
      return (x === null) - (y === null) || sign * Columns.compare(x, y);
    });
  },

  showHeadings(columns) {
    const row = Dom.get("runs").tHead.rows[0];
    const [sign, sortedBy] = RunsTable.order();
    const heading = ({ key, title, isOwn }) => {
      const sort = Dom.make(
        "button",
        { onclick: () => View.set({ sort: View.get("sort") === key ? `-${key}` : key }) },
        title,
      );
      sort.dataset.sort = key;
      const onclick = () => Columns.choose(Columns.chosenKeys().filter((one) => one !== key));
      const remove =
        isOwn &&
        Dom.make("button", { className: "remove", ariaLabel: `Remove the column ${title}`, onclick }, "×");
      const ariaSort = key !== sortedBy ? null : sign > 0 ? "ascending" : "descending";
      return Dom.make("th", { className: isOwn ? "own" : key, scope: "col", ariaSort }, sort, remove);
    };
    Dom.update(row, [columns.map(({ title }) => title), sign, sortedBy], () => [
      row.cells[0],
      ...columns.map(heading),
    ]);
  },

  rowOf(run, columns, isChosen) {
    const row = (run.row ??= Dom.make("tr"));
    const own = columns.filter(({ isOwn }) => isOwn).map(({ key, value }) => [key, value(run)]);
    Dom.update(row, [run.entry.version, own], () => {
      const onchange = ({ target }) => Chosen.toggle([run], target.checked);
      const box = Dom.make("input", { type: "checkbox", ariaLabel: `Chart ${run.entry.label}`, onchange });
      return [
        row.cells[0] ?? Dom.make("td", { className: "pick" }, box),
        ...columns.map(({ key, cell, isOwn }) =>
          Dom.make(key === "label" ? "th" : "td", { className: isOwn ? "own" : key }, ...cell(run)),
        ),
      ];
    });
    row.dataset.slug = run.entry.slug;
    row.style.setProperty("--run", run.color);
    row.querySelector("input").checked = isChosen;
    return row;
  },

  showAdder(runs) {
    const metrics = Columns.metrics(runs);
    const settings = Settings.differing(runs).map(([key]) => key);
    const group = (label, kind, names) =>
      names.length &&
      Dom.make("optgroup", { label }, ...names.map((name) => new Option(name, `${kind}:${name}`)));
    Dom.update(Dom.get("add-column"), [metrics, settings], () => [
      new Option("Add a column…", ""),
      group("Setting", "setting", settings),
      group("Best value", "best", metrics),
      group("Last value", "last", metrics),
    ]);
    Dom.get("add-column").value = "";
  },

  /** The same ticks, within reach after scrolling down to the charts. */
  showPicker(chosen) {
    const picker = Dom.get("picker");
    picker.firstElementChild.textContent = `Runs ${Words.whole(chosen.size)}/${Words.whole(Chosen.candidates().length)}`;
    if (!picker.open) return;
    const choices = RunsTable.listed.map((run) => {
      run.choice ??= Dom.make(
        "label",
        { onpointerenter: () => Card.focus(run.entry.slug), onpointerleave: () => Card.focus("") },
        Dom.make("input", {
          type: "checkbox",
          onchange: ({ target }) => Chosen.toggle([run], target.checked),
        }),
        Dom.make("span", { title: run.entry.label }, run.shortLabel),
      );
      run.choice.style.setProperty("--run", run.color);
      run.choice.firstChild.checked = chosen.has(run);
      return run.choice;
    });
    Dom.arrange(picker.lastElementChild, choices);
  },
};
