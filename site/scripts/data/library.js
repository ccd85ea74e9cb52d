/** The catalog and its runs, kept up to date by polling one tiny file. */
const Library = {
  catalog: null,
  /** By slug, in the catalog's order. */
  runs: new Map(),
  /** The version that each run should have, by slug. */
  versions: new Map(),
  edition: null,
  extras: new Map(),
  /** The last good copy of each extra file, as a Map. */
  loaded: {},

  /** Calls `onChange` with each change. Only runs that pass `isWatched` are followed step by step. */
  async follow(isWatched, onChange) {
    const isFirst = !Library.catalog;
    const changes = await Files.load("changes.js");
    Freshness.noteRequest(Boolean(changes));
    if (changes) {
      Library.edition ??= changes.edition;
      // New code or a new configuration. The view survives in the URL.
      if (changes.edition !== Library.edition) return location.reload();
      if (await Library.catchUp(changes, isWatched)) {
        if (!isFirst) Freshness.hear();
        onChange();
      }
    }
    if (Files.isEmbedded) return;
    // The first pause leaves the machine to the first charts.
    const isEager = changes && !isFirst && !document.hidden && Freshness.isLive();
    setTimeout(() => Library.follow(isWatched, onChange), isEager ? 200 : 2000);
  },

  async catchUp(changes, isWatched) {
    const isNewCatalog = changes.catalog !== Library.catalog?.version && (await Library.loadCatalog());
    if (!Library.catalog) return false;
    for (const [slug, version] of Object.entries(changes.runs)) Library.versions.set(slug, version);
    const isBehind = (entry) => entry && entry.version !== Library.versions.get(entry.slug);
    const behind = [...Library.runs.values()].filter(
      (run) => isWatched(run) && [run.entry, run.head?.entry].some(isBehind),
    );
    const shown = () => behind.map((run) => [run.entry.version, run.head?.entry.version]).join();
    const before = shown();
    await Promise.all(behind.map((run) => run.loadHead()));
    return isNewCatalog || shown() !== before;
  },

  async loadCatalog() {
    const catalog = await Files.load("catalog.js");
    if (!catalog) return false;
    // Maps, because a run or a metric may be called `constructor`.
    for (const key of ["colors", "short_labels", "metrics"])
      catalog[key] = new Map(Object.entries(catalog[key]));
    Library.catalog = catalog;
    Library.extras.clear();
    Library.versions = new Map(catalog.entries.map((entry) => [entry.slug, entry.version]));
    Library.runs = new Map(
      catalog.entries.map((entry) => [
        entry.slug,
        Object.assign(Library.runs.get(entry.slug) ?? new Run(entry), { entry }),
      ]),
    );
    return true;
  },

  /** `values` or `settings`: large files that few views need. They are asked for once for each catalog. */
  extra(name) {
    if (!Library.extras.has(name)) {
      const loading = Files.load(`${name}.js`).then((pairs) => {
        if (!pairs) return setTimeout(() => (Library.extras.delete(name), View.refresh()), 2000);
        Library.loaded[name] = new Map(pairs);
        View.refresh();
      });
      Library.extras.set(name, loading);
    }
    return Library.loaded[name];
  },

  /** The configured name and note of a metric. */
  about(metric) {
    const [name, note] = Library.catalog.metrics.get(metric) ?? [];
    return { name, note };
  },
};
