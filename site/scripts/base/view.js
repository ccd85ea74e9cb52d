/** What the reader has chosen. It lives in the URL's fragment, so a link shows the same view. */
const View = {
  listeners: [],
  chosen: new URLSearchParams(location.hash.slice(1)),

  get: (key) => View.chosen.get(key),
  list: (key) => View.get(key)?.split(",").filter(Boolean),
  flag: (key, byDefault = false) => (View.chosen.has(key) ? View.get(key) === "1" : byDefault),
  oneOf: (key, allowed) => (allowed.includes(View.get(key)) ? View.get(key) : allowed[0]),

  number(key) {
    const value = parseFloat(View.get(key));
    return Number.isFinite(value) ? value : null;
  },

  /** A null removes its key. */
  set(changes) {
    for (const [key, value] of Object.entries(changes)) {
      if (value === null) View.chosen.delete(key);
      else View.chosen.set(key, value === true ? 1 : value === false ? 0 : value);
    }
    View.refresh();
    history.replaceState(null, "", `#${View.chosen}`.replaceAll("%2C", ","));
  },

  refresh: () => View.listeners.forEach((listener) => listener()),
  onChange: (listener) => View.listeners.push(listener),

  /** The zoomed range, if it was chosen on this axis: steps and episodes do not share one. */
  zoom(axis) {
    const range = View.list("zoom")?.map(Number);
    const isRange = range?.length === 2 && range.every(Number.isFinite) && range[0] < range[1];
    return isRange && (View.get("on") ?? "step") === axis ? range : null;
  },

  setZoom(axis, range) {
    View.set({ zoom: range && range.join(","), on: range && axis !== "step" ? axis : null });
  },
};

addEventListener("hashchange", () => {
  const run = View.get("run");
  View.chosen = new URLSearchParams(location.hash.slice(1));
  // In a single-file export, `run` says which page to show.
  if (View.get("run") !== run) location.reload();
  else View.refresh();
});
