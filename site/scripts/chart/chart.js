/** A Vega view of one of the specs from `charts/`. Each choice of layers and axes is compiled once for a page. */
class Chart {
  /** Fixed, so that the axes of neighbouring charts line up. */
  static PADDING = { left: 52, top: 14, right: 12, bottom: 38 };
  static compiled = new Map();

  constructor(element) {
    this.element = element;
  }

  static vegaLiteSpec({ chart, axis, yScale, rows }) {
    const spec = structuredClone(SPECS.charts[chart]);
    // With `smooth` always there, a chart with nothing to draw still has both axes.
    const lines = new Set(["smooth", ...rows.map(({ line }) => line)]);
    spec.layer &&= spec.layer.filter(
      (layer) => layer.description?.split(" ").some((one) => lines.has(one)) ?? true,
    );
    for (const [channel, kind] of Object.entries({ x: axis?.scale, y: yScale })) {
      if (!kind) continue;
      const encoding = (spec.encoding[channel] = structuredClone(SPECS.axes[channel][kind]));
      if (encoding.scale) encoding.scale.domainRaw = { expr: `${channel}Domain` };
    }
    if (yScale === "log") spec.encoding.y.axis.values = { expr: "logTicks" };
    // Without the space, which it trims, Vega mistakes a title such as `if` for code.
    if (axis) spec.encoding.x.title = `${axis.title} `;
    const params = [
      { name: "xDomain", value: null },
      { name: "yDomain", value: null },
      { name: "logTicks", value: [1] },
    ];
    return {
      ...spec,
      ...{ width: 300, height: 200, autosize: "none", padding: Chart.PADDING, config: SPECS.config },
      params: [...(spec.params ?? []), ...params],
      data: { name: "rows" },
    };
  }

  /** The size of the area inside the axes. */
  get size() {
    const { left, top, right, bottom } = Chart.PADDING;
    return {
      width: this.element.clientWidth - left - right,
      height: this.element.clientHeight - top - bottom,
    };
  }

  /** The ends of the axis `x` or `y`, as drawn. */
  domain(channel) {
    return this.embedded?.view.scale(channel).domain().map(Number) ?? [];
  }

  async draw(plot) {
    const spec = Chart.vegaLiteSpec(plot);
    const key = JSON.stringify(spec);
    if (key !== this.key) {
      this.discard();
      const compiled = Chart.compiled.get(key);
      const { view, vgSpec } = await vegaEmbed(this.element, compiled ?? spec, {
        mode: compiled ? "vega" : "vega-lite",
        renderer: "svg",
        actions: false,
        defaultStyle: false,
        hover: false,
        // Only errors: Vega warns of each layer that has no rows, which is normal here.
        logLevel: 1,
        tooltip: (handler, event, item, text) => Tooltip.say(text, event),
      });
      Chart.compiled.set(key, vgSpec);
      view.addEventListener("click", (event, item) => item?.datum?.href && location.assign(item.datum.href));
      this.embedded = { view, hasCurves: spec.params.some(({ name }) => name === "focus") };
      this.key = key;
    }
    const { view, hasCurves } = this.embedded;
    const isLog = plot.yScale === "log";
    if (isLog) view.signal("logTicks", Domain.logTicks(plot.yDomain));
    if (isLog && hasCurves) view.signal("lowestY", plot.yDomain[0]);
    const { width, height } = this.size;
    await view
      .data("rows", plot.rows)
      .width(width)
      .height(height)
      .signal("xDomain", plot.xDomain ?? null)
      .signal("yDomain", plot.yDomain ?? null)
      .runAsync();
  }

  focus(series) {
    if (this.embedded?.hasCurves) this.embedded.view.signal("focus", series && `${series} `).runAsync();
  }

  discard() {
    this.embedded?.view.finalize();
    this.embedded = this.key = null;
  }
}
