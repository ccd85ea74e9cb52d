/** The panel that says what happened at one step of a run. It never says why. */
const Moment = {
  MOST_LISTED: 10,
  turn: 0,

  start() {
    addEventListener(
      "click",
      ({ target }) => target.dataset?.step && View.set({ step: target.dataset.step }),
    );
    addEventListener("keydown", ({ key }) => key === "Escape" && Moment.chosen() && Moment.close());
  },

  chosen() {
    const [run, step] = [Library.runs.get(RunPage.slug ?? View.get("of")), View.number("step")];
    return run && step !== null ? { run, step: Math.round(step) } : null;
  },

  close: () => View.set({ step: null, of: null }),

  async show() {
    const [panel, chosen, turn] = [Dom.get("moment"), Moment.chosen(), ++Moment.turn];
    panel.hidden = !chosen;
    if (!chosen) return;
    const { run, step } = chosen;
    let parts;
    try {
      if (!run.head) await run.loadHead();
      if (!run.head) throw new NotReady("Its data could not be loaded. Trying again…");
      parts = [...Rollouts.invitation(run, step), ...Moment.describe(await Moment.find(run, step))];
    } catch (error) {
      if (!(error instanceof NotReady)) throw error;
      parts = [Dom.make("p", {}, error.message)];
      setTimeout(() => turn === Moment.turn && Moment.show(), 2000);
    }
    if (turn !== Moment.turn) return;
    const title = [
      `Step ${Words.whole(step)} of `,
      RunPage.slug ? run.shortLabel : run.link(run.shortLabel, step),
    ];
    const close = Dom.make("button", { className: "quiet", ariaLabel: "Close", onclick: Moment.close }, "×");
    Dom.update(panel, [run.entry.slug, step, parts.map(({ textContent }) => textContent)], () => [
      Dom.make("header", {}, Dom.make("h2", {}, ...title), close),
      ...parts,
    ]);
  },

  /** As the macro `around_step`. */
  async find(run, step) {
    const { course, tables, happenings } = run.head;
    const [before, after] = Moves.REACH.map((intervals) => intervals * course.interval);
    const places = [...run.current.values()].filter(({ counter }) => counter === course.counter);
    const moves = await Promise.all(
      places.map(async (place) => {
        const series = await run.stretchOf(place, step - before, step + after);
        return { metric: place.metric, ...Moves.ofSeries(series, step, course.interval) };
      }),
    );
    const kinds = tables.events ? await run.block(tables.events) : [];
    const bursts = kinds.map(({ example, counts }) => ({ example, ...Moves.ofLines(counts, step, course) }));
    return {
      moves: moves.filter(({ score }) => score >= 0).sort((a, b) => b.score - a.score),
      bursts: bursts.filter(({ from }) => from !== undefined).sort((a, b) => b.count - a.count),
      nearby: happenings.filter(({ from_step: from, to_step: to }) => step >= from && step <= to),
    };
  },

  describe({ moves, bursts, nearby }) {
    const moved = moves.filter(({ score }) => score >= Moves.NOTABLE_SCORE);
    const cell = (text, className = "num") => Dom.make("td", { className }, text);
    const rows = moved
      .slice(0, Moment.MOST_LISTED)
      .map(({ metric, before, after }) =>
        Dom.make(
          "tr",
          {},
          Dom.make("th", { scope: "row" }, Library.about(metric).name ?? metric),
          cell(Words.number(before, 3), "num muted"),
          cell(after > before ? "↗" : "↘"),
          cell(Words.number(after, 3), "num strong"),
        ),
      );
    const lines = bursts.slice(0, Moment.MOST_LISTED).map(({ example, from, to, count, countBefore }) => {
      const where =
        to > from ? `in steps ${Words.whole(from)} to ${Words.whole(to)}` : `at step ${Words.whole(from)}`;
      const news =
        countBefore === null ? "of a new kind" : `against ${Words.whole(countBefore)} in all before`;
      return Dom.make(
        "li",
        {},
        `${Words.counted(count, "line")} ${where}, ${news}`,
        Dom.make("pre", {}, example),
      );
    });
    const jobs = nearby.map(({ text }) => Dom.make("li", {}, ...Dom.prose(text)));
    const part = (title, tag, items) =>
      items.length ? [Dom.make("h3", {}, title), Dom.make(tag, {}, ...items)] : [];
    const calm = moves.length
      ? "No metric moved more than its usual noise here."
      : "There are too few points around this step to tell what moved.";
    return [
      ...(moved.length ? [] : [Dom.make("p", { className: "muted" }, calm)]),
      ...part(
        `What moved${moved.length > rows.length ? `: the first ${rows.length} of ${moved.length}` : ""}`,
        "table",
        rows,
      ),
      ...part("In the log at the same time", "ul", lines),
      ...part("Jobs at about the same time", "ul", jobs),
    ];
  },
};
