/** Small parts that several views share. */
const Marks = {
  STATES: ["running", "queued", "stalled", "failed", "stopped", "completed"],

  state: (state, text = state) => Dom.make("span", { className: `state-mark ${state}` }, text),

  /** How many of these runs are in each state. */
  states(runs) {
    const byState = Map.groupBy(runs, ({ entry }) => entry.state);
    return Marks.STATES.filter((state) => byState.has(state)).map((state) =>
      Marks.state(state, `${Words.whole(byState.get(state).length)} ${state}`),
    );
  },

  ago(epoch) {
    if (!epoch) return "–";
    const time = Dom.make("time", { title: Words.moment(epoch * 1000) }, Words.ago(epoch));
    time.dataset.at = Math.round(epoch);
    return time;
  },

  kind(kind) {
    const tone = kind === "doubt" ? "warn" : kind === "completed" ? "good" : "bad";
    return Dom.make("span", { className: `tag ${tone}` }, kind);
  },

  sketch(heights) {
    const svg = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
    const [box, path] = [svg("svg"), svg("path")];
    const points = heights.map(
      (height, index) => `${(96 * index) / (heights.length - 1 || 1)},${20 - height}`,
    );
    if (points.length) path.setAttribute("d", `M${points.join(" ")}h0`);
    for (const [name, value] of Object.entries({
      class: "spark",
      viewBox: "-2 -2 100 24",
      "aria-hidden": true,
    }))
      box.setAttribute(name, value);
    box.append(path);
    return box;
  },
};
