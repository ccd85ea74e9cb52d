/** The bar of settings above the charts. */
const Controls = {
  LONGEST_WINDOW: 1000,

  /** `defaults` says which switches are on unless the reader turns them off. */
  start(defaults) {
    const on = (id, event, handler) => Dom.get(id)?.addEventListener(event, ({ target }) => handler(target));
    on("smooth", "change", ({ value }) =>
      View.set({ smooth: value === Controls.usualKind() ? null : value, strength: null }),
    );
    on("x", "change", ({ value }) => View.set({ x: value === "step" ? null : value, zoom: null, on: null }));
    on("strength", "input", ({ value }) => View.set({ strength: value || null }));
    on("slider", "input", ({ value }) => {
      // Logarithmic in the window, so that each notch looks like the same change.
      const window = Controls.LONGEST_WINDOW ** (value / 100);
      View.set({ strength: Controls.kind() === "ema" ? Smoothing.weightOf(window) : Math.round(window) });
    });
    on("unzoom", "click", () => View.setZoom(null, null));
    Controls.defaults = { log: false, trim: false, retired: false, seeds: true, ...defaults };
    for (const [id, byDefault] of Object.entries(Controls.defaults)) {
      on(id, "change", ({ checked }) => View.set({ [id]: checked === byDefault ? null : checked }));
    }
  },

  isOn: (id) => View.flag(id, Controls.defaults[id]),
  usualKind: () => Library.catalog.smoother?.[0] ?? "ema",

  kind() {
    // A weight with no kind is an EMA's, whatever the configuration says.
    const usual = View.number("strength") > 0 && View.number("strength") < 1 ? "ema" : Controls.usualKind();
    return View.oneOf("smooth", [usual, "ema", "mean"]);
  },

  /** The kind and strength that the reader or the configuration chose; else `fitted`, in the chosen kind. */
  smoother(fitted) {
    const [kind, strength] = [Controls.kind(), View.number("strength")];
    if (strength !== null)
      return [
        kind,
        kind === "ema" ? Math.min(Math.max(strength, 0), 0.9999) : Math.max(Math.round(strength), 1),
      ];
    if (Library.catalog.smoother?.[0] === kind) return Library.catalog.smoother;
    return fitted && kind === "mean" ? [kind, Math.round(Smoothing.windowOf(fitted))] : fitted;
  },

  /** `runs` are those that are charted. */
  show(runs) {
    const smoother = Controls.smoother(null);
    const window = smoother ? Smoothing.windowOf(smoother) : 6;
    const axes = Axis.options(runs);
    Dom.get("smooth").value = Controls.kind();
    Dom.setOptions(
      Dom.get("x"),
      axes,
      View.oneOf(
        "x",
        axes.map(([key]) => key),
      ),
    );
    Dom.setField(Dom.get("strength"), smoother?.[1] ?? "");
    Dom.setField(Dom.get("slider"), (100 * Math.log(window)) / Math.log(Controls.LONGEST_WINDOW));
    for (const id of Object.keys(Controls.defaults)) if (Dom.get(id)) Dom.get(id).checked = Controls.isOn(id);
    Dom.get("unzoom").hidden = !View.get("zoom");
    Dom.get("zoom-hint").hidden = Boolean(View.get("zoom"));
  },
};
