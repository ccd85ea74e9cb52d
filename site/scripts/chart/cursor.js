/** Pointer and keyboard on a chart: reading values, asking what happened at a step, and zooming every chart that shares its axis. */
class Cursor {
  /** The cursor whose values the tooltip shows. */
  static active = null;

  constructor(card) {
    this.card = card;
    this.line = Dom.make("div", { className: "crosshair", hidden: true });
    this.brush = Dom.make("div", { className: "brush", hidden: true });
    this.element = Dom.make(
      "div",
      { className: "cursor", tabIndex: 0, role: "application" },
      this.line,
      this.brush,
    );
    this.element.style.inset = ["top", "right", "bottom", "left"]
      .map((side) => `${Chart.PADDING[side]}px`)
      .join(" ");
    const handlers = {
      pointerdown: (event) => this.press(event),
      pointermove: (event) => this.move(event),
      pointerup: (event) => this.release(event),
      pointercancel: () => this.leave(),
      pointerleave: (event) => event.pointerType === "touch" || this.leave(),
      dblclick: () => View.setZoom(null, null),
      keydown: (event) => this.key(event),
      blur: () => this.leave(),
    };
    for (const [name, handler] of Object.entries(handlers)) {
      this.element.addEventListener(name, (event) => this.card.plot?.curves?.length && handler(event));
    }
  }

  shareOf(event) {
    const { left, width } = this.element.getBoundingClientRect();
    return Math.min(Math.max((event.clientX - left) / width, 0), 1);
  }

  xAt(share) {
    const [from, to] = this.card.chart.domain("x");
    return from + share * (to - from);
  }

  press(event) {
    if (event.button) return;
    this.pressed = this.shareOf(event);
    this.shownBefore = this.x;
    this.element.setPointerCapture(event.pointerId);
    this.move(event);
  }

  move(event) {
    const share = this.shareOf(event);
    this.brush.hidden = this.pressed === undefined;
    if (!this.brush.hidden) {
      this.brush.style.left = `${100 * Math.min(share, this.pressed)}%`;
      this.brush.style.width = `${100 * Math.abs(share - this.pressed)}%`;
    }
    this.point(this.xAt(share));
  }

  release(event) {
    if (this.pressed === undefined) return;
    const shares = [this.pressed, this.shareOf(event)].sort((a, b) => a - b);
    this.pressed = undefined;
    this.brush.hidden = true;
    if ((shares[1] - shares[0]) * this.element.clientWidth > 6) {
      this.leave();
      this.zoom(shares.map((share) => this.xAt(share)));
    } else if (event.pointerType !== "touch" || this.shownBefore === this.x) {
      // A first tap only reads the values.
      const { bottom, height } = this.element.getBoundingClientRect();
      this.pick(this.card.chart.embedded.view.scale("y").invert(height - (bottom - event.clientY)));
    }
  }

  /** Asks what happened at the crosshair, in the run whose line is nearest to `y`. */
  pick(y = 0) {
    const curves = this.card.plot.curves
      .filter(({ isAside }) => !isAside)
      .flatMap((curve) => curve.members ?? curve);
    const points = curves.map((curve) => {
      const index = Tooltip.nearest(curve.xs, this.x);
      const [aside, above] = [curve.xs[index] - this.x, curve.raw[index] - y].map(Math.abs);
      return { run: curve.run, step: curve.series.steps[index], aside, above };
    });
    const [nearest] = points
      .filter(({ step }) => step !== undefined)
      .sort((a, b) => a.aside - b.aside || a.above - b.above);
    if (nearest) View.set({ step: nearest.step, of: RunPage.slug ? null : nearest.run.entry.slug });
  }

  /** Never goes past the data. */
  zoom([left, right]) {
    const [first, last] = this.card.plot.extent;
    const [from, to] = [Math.max(left, first), Math.min(right, last)];
    if (from === first && to === last) return View.setZoom(null, null);
    if (!(from < to)) return;
    // Enough digits to tell the ends apart, and no more, for a short link.
    const digits = Math.min(Math.max(2 - Math.floor(Math.log10(to - from)), 0), 12);
    View.setZoom(
      this.card.plot.axis.key,
      [from, to].map((x) => Number(x.toFixed(digits))),
    );
  }

  key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { curves } = this.card.plot;
    const [from, to] = this.card.chart.domain("x");
    const xs = Float64Array.from(
      new Set(curves.flatMap((curve) => [...curve.xs.filter((x) => x >= from && x <= to)])),
    ).sort();
    const here = this.x === undefined ? xs.length : xs.findLastIndex((x) => x <= this.x);
    const goTo = (index) => xs.length && this.point(xs[Math.min(Math.max(index, 0), xs.length - 1)]);
    const stride = event.shiftKey ? Math.ceil(xs.length / 20) : 1;
    const centre = this.x ?? (from + to) / 2;
    const scale = (factor) => this.zoom([from, to].map((end) => centre + (end - centre) * factor));
    const action = {
      ArrowLeft: () => goTo(here - stride),
      ArrowRight: () => goTo(here + stride),
      Home: () => goTo(0),
      End: () => goTo(Infinity),
      "+": () => scale(0.5),
      "=": () => scale(0.5),
      "-": () => scale(2),
      0: () => View.setZoom(null, null),
      Enter: () => this.x !== undefined && this.pick(),
      Escape: () => this.leave(),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  point(x) {
    const { plot } = this.card;
    Cursor.active = this;
    this.x = Tooltip.show(plot, x, this.card.chart.domain("x"), this.element.getBoundingClientRect());
    for (const card of Card.nearScreen)
      card.cursor.mark(card.plot?.axis?.key === plot.axis.key ? this.x : NaN);
  }

  mark(x) {
    const [from, to] = this.card.plot?.curves ? this.card.chart.domain("x") : [];
    this.line.hidden = !(x >= from && x <= to);
    this.line.style.left = `${(100 * (x - from)) / (to - from)}%`;
  }

  /** After new data or a new zoom. */
  refresh() {
    if (Cursor.active === this && this.x !== undefined) this.point(this.x);
  }

  leave() {
    this.x = this.pressed = undefined;
    this.brush.hidden = true;
    if (Cursor.active !== this) return;
    Cursor.active = null;
    Tooltip.hide();
    for (const card of Card.nearScreen) card.cursor.mark(NaN);
  }
}

addEventListener("scroll", () => Cursor.active?.leave());
