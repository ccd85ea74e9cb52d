/** Which runs the overview charts. */
const Chosen = {
  AT_FIRST: 16,
  /** Runs stay among the default ones once they are, so that the charts do not change by themselves. */
  byDefault: new Set(),
  known: new Set(),
  project: null,
  borrowed: new Map(),

  candidates: () => Projects.runs().filter((run) => run.isListed),

  runs() {
    const [show, hide] = [View.list("show"), View.list("hide")].map((slugs) => slugs && new Set(slugs));
    if (show) return Projects.runs().filter(({ entry }) => show.has(entry.slug));
    const all = Chosen.candidates();
    if (hide) return all.filter(({ entry }) => !hide.has(entry.slug));
    if (Chosen.project !== View.get("project"))
      Object.assign(Chosen, { byDefault: new Set(), known: new Set(), project: View.get("project") });
    const arrivals = all.filter((run) => !Chosen.known.has(run)).reverse();
    // Runs with nothing to draw would take the places of others.
    arrivals.sort((a, b) => !a.entry.lead - !b.entry.lead || b.entry.activity - a.entry.activity);
    for (const run of arrivals) Chosen.known.add(run);
    for (const run of arrivals.slice(0, Chosen.AT_FIRST)) Chosen.byDefault.add(run);
    // A mean over some of a group's seeds would mislead.
    const groups = new Set([...Chosen.byDefault].map(({ entry }) => entry.group).filter(Boolean));
    return all.filter((run) => Chosen.byDefault.has(run) || groups.has(run.entry.group));
  },

  /** Colours repeat after a while, so a charted run whose own is taken borrows a free one. As `told_apart`. */
  lendColors(runs) {
    const { colors, palette } = Library.catalog;
    const own = new Map(
      runs.filter(({ entry }) => !entry.color).map((run) => [run, colors.get(run.entry.run)]),
    );
    const free =
      own.size > palette.length ? [] : palette.filter((color) => ![...own.values()].includes(color));
    const taken = new Set();
    Chosen.borrowed.clear();
    for (const [run, color] of own) {
      if (taken.has(color) && free.length) Chosen.borrowed.set(run, free.shift());
      taken.add(color);
    }
  },

  /** The URL gets the shorter list. After hiding a few runs, new ones still appear. */
  set(runs) {
    const wanted = new Set(runs);
    const others = Chosen.candidates().filter((run) => !wanted.has(run));
    const slugs = (list) => list.map(({ entry }) => entry.slug).join(",");
    View.set(
      others.length < wanted.size
        ? { show: null, hide: slugs(others) }
        : { show: slugs([...wanted]), hide: null },
    );
  },

  toggle(runs, isOn) {
    const named = new Set(runs);
    Chosen.set(isOn ? [...Chosen.runs(), ...runs] : Chosen.runs().filter((run) => !named.has(run)));
  },
};
