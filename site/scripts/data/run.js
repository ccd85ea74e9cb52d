/** A file is missing, or older than the one that names it; the next try mends that. */
class NotReady extends Error {}

/** A run's head and points, loaded when first needed. `render/layout.py` describes them. */
class Run {
  head = null;
  /** Whether the last request for its head failed. */
  isMissing = false;
  blocks = new Map();

  constructor(entry) {
    this.entry = entry;
  }

  get color() {
    const chosen = this.entry.color ?? Chosen.borrowed.get(this);
    return Theme.visible(
      chosen && CSS.supports("color", chosen) ? chosen : Library.catalog.colors.get(this.entry.run),
    );
  }

  get shortLabel() {
    return Library.catalog.short_labels.get(this.entry.run) ?? this.entry.label;
  }

  get isListed() {
    return this.entry.is_training && !this.entry.hidden;
  }

  /** A link to its page. In a single-file export, the fragment says which page to show. */
  link(text = this.entry.label, step = null) {
    const { slug } = this.entry;
    const view = new URLSearchParams({
      ...(Files.isEmbedded && { run: slug }),
      ...(step !== null && { step }),
    });
    const page = Files.isEmbedded ? "" : `${document.body.dataset.root}runs/${slug}.html`;
    return Dom.make("a", { href: view.size ? `${page}#${view}` : page }, text);
  }

  /** If the request fails, the page is shown again after a pause, and so asks again. */
  loadHead() {
    this.loading ??= Files.load(`data/${this.entry.slug}.js`).then((head) => {
      this.isMissing = !head;
      if (!head) return setTimeout(() => ((this.loading = null), View.refresh()), 2000);
      this.loading = null;
      this.adopt(head);
    });
    return this.loading;
  }

  adopt(head) {
    this.head = head;
    this.entry = head.entry;
    // Maps, because a metric may be called `constructor`.
    const asMap = (object) => new Map(Object.entries(object));
    [this.roles, this.smoothers] = [head.roles, head.smoothers].map(asMap);
    [this.trends, this.components] = [head.summary.trends, head.summary.components].map(asMap);
    for (const layout of Object.values(head.layouts))
      layout.ranges = [...(layout.ranges ?? []), ...(layout.unsettled ?? [])];
    this.places = Object.values(head.layouts)
      .flatMap((layout) => (layout.series ?? []).map((place, index) => ({ ...place, layout, index })))
      .filter(({ tally }) => tally?.points);
    this.current = new Map(
      this.places.filter(({ kind }) => kind === "current").map((place) => [place.metric, place]),
    );
    this.began = Math.min(...[...this.current.values()].map(({ tally }) => tally.began ?? Infinity));
    for (const name of this.blocks.keys()) if (!head.files.includes(name)) this.blocks.delete(name);
  }

  /** The retired chains and abandoned tails of a metric. */
  setAside(metric) {
    return this.places.filter((place) => place.job && place.metric === metric);
  }

  /** The metric that plays a role here, or else the metric of that name. */
  resolve(key) {
    return this.roles.get(key) ?? key;
  }

  /** What the steps of a series count. */
  counterOf(place) {
    return place.counter || (this.entry.counts_records ? "record number" : "step");
  }

  /** The whole series: every point of a short one, and the outline of a long one. */
  async series(place) {
    const { ranges, tail, tail_outline: outline } = place.layout;
    const names = ranges.map((range) => range[outline ? "outlines" : "points"][place.pack]);
    place.whole ??= new Series(await this.columns(place, names, outline ?? tail));
    return place.whole;
  }

  /** Every point from one step to another, and some more. */
  async points(place, from, to) {
    const whole = await this.series(place);
    if (!whole.isOutline) return whole;
    const [names, end] = Run.filesFor(place, from, to);
    const key = `${names} ${Boolean(end)}`;
    if (place.detail?.key !== key)
      place.detail = { key, series: new Series(await this.columns(place, names, end), whole.interval) };
    return place.detail.series;
  }

  /** Just the steps and values from one step to another, and some more. */
  async stretchOf(place, from, to) {
    const [steps, , values] = await this.columns(place, ...Run.filesFor(place, from, to));
    return { steps, values };
  }

  /** The names of the files that hold these steps, and the tail if it may hold any. */
  static filesFor({ layout: { ranges, tail }, pack }, from, to) {
    const wanted = ranges.filter(({ end }, index) => end > from && !(ranges[index - 1]?.end > to));
    return [wanted.map(({ points }) => points[pack]), ranges.at(-1)?.end > to ? null : tail];
  }

  async columns(place, names, tail) {
    const blocks = [...(await Promise.all(names.filter(Boolean).map((name) => this.block(name)))), tail];
    const parts = blocks
      .filter((block) => block?.parts[place.index])
      .map((block) => block.parts[place.index].map((array) => Files.floats(block.arrays[array])));
    return (parts[0] ?? [0, 1, 2]).map((_, column) => {
      const joined = new Float64Array(parts.reduce((length, part) => length + part[column].length, 0));
      parts.reduce((offset, part) => (joined.set(part[column], offset), offset + part[column].length), 0);
      return joined;
    });
  }

  async block(name) {
    // A name never gets another content, so only a second try has to get past a cache.
    if (!this.blocks.get(name))
      this.blocks.set(name, Files.load(name, this.blocks.has(name) ? Date.now() : 0));
    const block = await this.blocks.get(name);
    if (block) return block;
    this.blocks.set(name, null);
    throw new NotReady(`The data of ${this.entry.label} could not be loaded. Trying again…`);
  }
}
