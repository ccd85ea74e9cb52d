/** The top bar and the tab's title: how old the data is, what is wrong, and which alerts are new. */
const Freshness = {
  pulse: null,
  /** When anything new last arrived, by this machine's clock, which may disagree with the cluster's. */
  heardAt: null,
  failedRequests: 0,
  title: document.title,
  /** The keys of the alerts that were there when the page opened, or that the reader has dismissed. */
  seenAlerts: null,

  async start() {
    const pulse = await Files.load("pulse.js");
    if (pulse && Freshness.pulse && pulse.at !== Freshness.pulse.at) Freshness.hear();
    Freshness.pulse = pulse ?? Freshness.pulse;
    Freshness.show();
    if (!Files.isEmbedded) setTimeout(Freshness.start, 2000);
  },

  hear() {
    Freshness.heardAt = Date.now() / 1000;
  },

  noteRequest(hasWorked) {
    const wasCutOff = Freshness.isCutOff();
    Freshness.failedRequests = hasWorked ? 0 : Freshness.failedRequests + 1;
    if (Freshness.isCutOff() !== wasCutOff) Freshness.show();
  },

  isCutOff: () => Freshness.failedRequests >= 2,
  checkedAt: () => Freshness.heardAt ?? Freshness.pulse.at,

  isLive() {
    const { mode, next_within: within } = Freshness.pulse ?? {};
    return mode === "watching" && Date.now() / 1000 - Freshness.checkedAt() < 2 * within + 30;
  },

  /** `trouble` is a few words for the tab, and `outage` the whole story. */
  status() {
    if (Freshness.isCutOff()) {
      const cause =
        location.protocol === "file:"
          ? "The site's files can no longer be read."
          : "The server refuses this page's requests, or cannot be reached. If “runstitch serve” was restarted, open the address that it printed.";
      return {
        trouble: "Disconnected",
        text: "Disconnected",
        outage: `${cause} What you see may be out of date.`,
      };
    }
    if (!Freshness.pulse) return { text: "" };
    const { mode, host } = Freshness.pulse;
    const ago = Words.ago(Freshness.checkedAt());
    if (Freshness.isLive()) return { isLive: true, text: `Live · checked ${ago}` };
    if (mode === "scan") return { text: `${Files.isEmbedded ? "Exported" : "Scanned"} ${ago} · not live` };
    const [trouble, what] =
      mode === "stopped"
        ? ["Daemon stopped", `was stopped ${ago}`]
        : ["Daemon silent", `last gave a sign of life ${ago}: it has stopped or cannot be reached`];
    const outage = `The daemon on ${host} ${what}. Curves and states are as of then. Start it again with “runstitch watch”.`;
    return { trouble, outage, text: `${trouble} · data from ${ago}` };
  },

  newAlerts() {
    if (!Library.catalog) return [];
    const alerts = [...Library.runs.values()].flatMap((run) =>
      run.entry.warnings.filter(({ key }) => key).map((alert) => ({ run, ...alert })),
    );
    Freshness.seenAlerts ??= new Set(alerts.map(({ key }) => key));
    return alerts.filter(({ key }) => !Freshness.seenAlerts.has(key));
  },

  showAlerts(alerts) {
    const dismiss = () => {
      for (const { key } of alerts) Freshness.seenAlerts.add(key);
      Freshness.show();
    };
    const last = alerts.at(-1);
    Dom.get("news").hidden = !last;
    Dom.update(
      Dom.get("news"),
      alerts.map(({ key }) => key),
      () =>
        last
          ? [
              last.run.link(
                `${Words.counted(alerts.length, "new alert")}: ${last.kind} in ${last.run.shortLabel}`,
              ),
              Dom.make("button", { className: "quiet", ariaLabel: "Dismiss", onclick: dismiss }, "×"),
            ]
          : [],
    );
  },

  show() {
    for (const time of document.querySelectorAll("time[data-at]"))
      time.textContent = Words.ago(Number(time.dataset.at));
    const { isLive, trouble, text, outage = "" } = Freshness.status();
    const alerts = Freshness.newAlerts();
    Freshness.showAlerts(alerts);
    Object.assign(Dom.get("freshness"), {
      className: `freshness ${text && "state-mark"} ${trouble ? "failed" : isLive ? "running" : ""}`,
      textContent: text,
      title: outage || (Freshness.pulse?.host ?? ""),
    });
    const news = alerts.length && Words.counted(alerts.length, "new alert");
    document.title = [trouble, news, Freshness.title].filter(Boolean).join(" · ");
    // Screen readers announce an alert anew with each change.
    if (Dom.get("outage").textContent !== outage) Dom.get("outage").textContent = outage;
    Dom.get("outage").hidden = !outage;
  },
};
