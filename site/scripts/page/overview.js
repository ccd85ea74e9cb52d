/** The page that compares runs, or lists the projects. */
const Overview = {
  isWatched: () => true,
  project: null,

  start() {
    Controls.start({});
    RunsTable.start();
    Matched.start();
    Settings.start();
  },

  show() {
    for (const [id, html] of Object.entries(Library.catalog.sections)) Dom.fill(Dom.get(id), html);
    const isFront = Projects.isFront();
    Dom.get("projects").hidden = !isFront;
    Dom.get("overview").hidden = isFront;
    if (Overview.project !== View.get("project")) scrollTo(0, 0);
    Overview.project = View.get("project");
    if (isFront) return Projects.show();

    const chosen = Chosen.runs();
    Chosen.lendColors(chosen);
    Summary.show(Projects.runs());
    Dom.get("runs-panel").hidden = Dom.get("charts").hidden = !Chosen.candidates().length && !chosen.length;
    Dom.get("seeds").parentElement.hidden = !chosen.some(({ entry }) => entry.group);
    Dom.get("nothing-chosen").hidden = chosen.length > 0;
    RunsTable.show(chosen);
    // Runs that are being asked for again hold up no other's charts.
    const loads = chosen.filter((run) => !run.head).map((run) => [run.isMissing, run.loadHead()]);
    for (const [isRetry, load] of loads) if (isRetry) load.then(Overview.showCharts);
    const firstLoads = loads.filter(([isRetry]) => !isRetry).map(([, load]) => load);
    if (firstLoads.length) Promise.all(firstLoads).then(View.refresh);
    else Overview.showCharts();
  },

  showCharts() {
    const chosen = Chosen.runs();
    const runs = chosen.filter((run) => run.head);
    const missing = chosen.filter((run) => run.isMissing).map((run) => run.entry.label);
    Dom.get("missing").hidden = !missing.length;
    Dom.get("missing").textContent =
      `The data of ${Words.some(missing)} could not be loaded, and is missing or out of date below. Trying again…`;
    Controls.show(runs);
    const options = { groupsSeeds: Controls.isOn("seeds") };
    const cardsOf = (keys) =>
      keys
        .map(([key, title]) => [key, Gallery.card(runs, key, { ...options, isRole: true, title })])
        .filter(([, card]) => card);
    const cards = cardsOf(Library.catalog.headline);
    // Runs with none of the headline metrics are led by those that stand for them in the table.
    const leads = new Set(runs.map(({ entry }) => entry.lead?.metric).filter(Boolean));
    if (!cards.length) cards.push(...cardsOf([...leads].slice(0, 6).map((metric) => [metric])));
    Card.fill(
      Dom.get("headline"),
      cards.map(([, card]) => card),
    );
    Matched.show(
      runs,
      cards.map(([key, { title }]) => [key, title]),
    );
    Settings.show(RunsTable.listed);
    Gallery.show(runs, options);
  },
};
