/** The table that compares runs at one step, since they get there at different speeds. */
const Matched = {
  turn: 0,
  isNear: false,

  start() {
    new IntersectionObserver((changes) => {
      if (Matched.isNear || !changes.some(({ isIntersecting }) => isIntersecting)) return;
      Matched.isNear = true;
      Overview.showCharts();
    }).observe(Dom.get("matched-caption"));
    for (const id of ["compare", "baseline", "at", "width"]) {
      Dom.get(id).oninput = ({ target }) => View.set({ [id]: target.value || null });
    }
  },

  /** `headline` has pairs of role or metric, and title. */
  async show(runs, headline) {
    const turn = ++Matched.turn;
    const metrics = [...new Set(runs.flatMap((run) => [...run.current.keys()]))].sort(Words.compare);
    const others = metrics.filter((metric) => !headline.some(([key]) => key === metric));
    const options = [...headline, ...others.map((metric) => [metric, Library.about(metric).name ?? metric])];
    Dom.get("matched").hidden = runs.length < 2 || !options.length;
    if (Dom.get("matched").hidden) return;
    const key = View.oneOf(
      "compare",
      options.map(([one]) => one),
    );
    const width = Math.max(1, Math.round(View.number("width") ?? 10));
    Dom.setOptions(Dom.get("compare"), options, key);
    Dom.setField(Dom.get("width"), width);
    Dom.setField(Dom.get("at"), View.number("at") ?? "");
    // The points of a long run are megabytes, and so wait until the reader comes here.
    if (!Matched.isNear && runs.some((run) => run.current.get(run.resolve(key))?.bucket > 1)) return;
    try {
      const comparison = await Comparison.make(runs, key, View.number("at"), width);
      if (turn === Matched.turn) Matched.draw(comparison, key);
    } catch (error) {
      if (!(error instanceof NotReady)) throw error;
      Dom.get("matched-caption").textContent = error.message;
      setTimeout(() => turn === Matched.turn && Matched.show(runs, headline), 2000);
    }
  },

  draw({ step, marks, arms, baseline, leftOut, hasGroups, seeds }, key) {
    Dom.setOptions(
      Dom.get("baseline"),
      arms.map(({ run, label }) => [run.entry.slug, label]),
      baseline?.run.entry.slug,
    );
    Dom.get("at").placeholder = Number.isFinite(step) ? step : "";
    Dom.get("interval").hidden = !hasGroups;
    Matched.drawRows(arms, baseline, hasGroups);
    const counters = new Set(seeds.map(({ run, place }) => run.counterOf(place)));
    const interpolated = seeds
      .filter(({ result }) => result?.isInterpolated)
      .map(({ run }) => run.shortLabel);
    const reasons = Map.groupBy(leftOut, ({ reason }) => reason);
    const sentences = [
      marks.length &&
        `Each run's mean over the same ${Words.counted(marks.length, "point")} up to step ${Words.whole(step)}` +
          (View.number("at") === null ? ", the last that these runs have in common." : "."),
      marks.length &&
        (hasGroups
          ? "A group's std is across its seeds, and its bar is Welch's 95% interval, which needs two seeds on each side."
          : "Bars span ±1 std."),
      interpolated.length && `Interpolated: ${Words.some(interpolated)}.`,
      counters.size > 1 && "These runs count their steps in different ways, so they may not be matched.",
      ...new Set(seeds.map(({ run }) => Library.about(run.resolve(key)).note)),
    ];
    const omissions = [...reasons].map(([reason, some]) =>
      Dom.make(
        "span",
        { className: "left-out" },
        `Left out, ${reason}: ${Words.some(
          some.map(({ run }) => run.shortLabel),
          12,
        )}.`,
      ),
    );
    Dom.get("matched-caption").replaceChildren(sentences.filter(Boolean).join(" "), ...omissions);
  },

  drawRows(arms, baseline, hasGroups) {
    const reachOf = ({ std, margin }) => (hasGroups ? margin : std) || 0;
    const ends = arms
      .filter(({ n }) => n)
      .flatMap((arm) => [arm.mean - reachOf(arm), arm.mean + reachOf(arm)]);
    const [low, high] = Domain.padded(Domain.extent([ends]), 0.02);
    const mark = (className, from, to = from) => {
      const element = Dom.make("i", { className });
      element.style.left = `${(100 * (from - low)) / (high - low)}%`;
      element.style.width = `${(100 * (to - from)) / (high - low)}%`;
      return element;
    };
    const cell = (content, className = "num") => Dom.make("td", { className }, content);
    // The same decimals all the way down, so that the columns can be read at a glance.
    const decimals = 3 - Math.floor(Math.log10(Math.max(Math.abs(low), Math.abs(high))));
    const isPlain =
      decimals >= 0 &&
      decimals <= 6 &&
      arms.every(({ mean }) => !mean || Math.abs(mean) * 10 ** decimals >= 10);
    const number = (value) => {
      if (!Number.isFinite(value)) return "–";
      return isPlain ? value.toFixed(decimals).replace("-", "−") : Words.number(value);
    };
    const signed = (value) => (value > 0 ? "+" : "") + number(value);
    const rows = arms
      .toSorted((a, b) => !a.n - !b.n || b.mean - a.mean)
      .map((arm) => {
        const { run, label, n, mean, std, difference, margin, steps } = arm;
        const marks = [
          baseline?.n && mark("reference", baseline.mean),
          mark("spread", mean - reachOf(arm), mean + reachOf(arm)),
          mark("mean", mean),
        ];
        const row = Dom.make(
          "tr",
          {},
          Dom.make(
            "th",
            { scope: "row", title: run.entry.label },
            Dom.swatch(run.color),
            label,
            hasGroups && Dom.make("small", {}, ` n=${n}`),
          ),
          cell(number(mean), "num strong"),
          cell(number(std)),
          arm === baseline ? cell("baseline", "num muted") : cell(signed(difference)),
          hasGroups &&
            cell(margin > 0 ? `${signed(difference - margin)} to ${signed(difference + margin)}` : "–"),
          cell(Dom.make("div", {}, ...(n ? marks : [])), "range"),
          cell(steps, "num muted steps"),
        );
        row.style.setProperty("--run", run.color);
        return row;
      });
    Dom.get("matched")
      .querySelector("tbody")
      .replaceChildren(...rows);
  },
};
