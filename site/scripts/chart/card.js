/**
 * A chart with its title, legend and notes. Only cards near the screen are drawn.
 *
 * A description has `key`, `title` and `plot(width)`, and may have `subtitle`, `notes`, `badge` and `footer`.
 * With `isLazy`, it is not drawn ahead.
 */
class Card {
  /** So many are drawn once even if out of sight, ready for the first scroll. */
  static DRAWN_AHEAD = 16;
  static nearScreen = new Set();
  static isDrawing = false;

  static intersections = new IntersectionObserver(
    (changes) => {
      for (const { target, isIntersecting } of changes)
        Card.nearScreen[isIntersecting ? "add" : "delete"](target.card);
      Card.drawStale();
    },
    { rootMargin: "300px" },
  );

  static resizes = new ResizeObserver((changes) => {
    for (const { target } of changes) {
      const { card } = target.closest(".card");
      if (card.chart.size.width !== card.drawnWidth) card.isStale = true;
    }
    Card.drawStale();
  });

  /** Makes a grid show these descriptions, keeping the cards that it already has. */
  static fill(grid, descriptions) {
    const existing = new Map([...grid.children].map(({ card }) => [card.description.key, card]));
    const cards = descriptions.map((description) => {
      const card = existing.get(description.key) ?? new Card();
      existing.delete(description.key);
      return card.describe(description);
    });
    for (const card of existing.values()) card.discard();
    Dom.arrange(
      grid,
      cards.map(({ element }) => element),
    );
    Card.drawStale();
  }

  /** One card at a time, so that the page stays responsive. */
  static async drawStale() {
    if (Card.isDrawing) return;
    Card.isDrawing = true;
    for (;;) {
      await new Promise((resolve) => setTimeout(resolve));
      // The longest wait goes first, or a stream of updates would starve the later cards.
      const waiting = [...Card.nearScreen]
        .filter(({ isStale }) => isStale)
        .sort((a, b) => a.drawnAt - b.drawnAt);
      const ahead = () =>
        [...document.querySelectorAll("figure.card")]
          .slice(0, Card.DRAWN_AHEAD)
          .find(({ card }) => !card.drawnAt && !card.description.isLazy);
      const card = waiting[0] ?? ahead()?.card;
      if (!card) break;
      await card.draw().catch((error) => {
        card.remarks.replaceChildren(`This chart could not be drawn: ${error.message}`);
        card.element.ariaBusy = "false";
        reportError(error);
      });
    }
    Card.isDrawing = false;
  }

  /** Fades all runs but one; an empty name shows all again. */
  static focus(run) {
    for (const card of Card.nearScreen) card.chart.focus(run);
  }

  drawnAt = 0;

  constructor() {
    const part = (tag, className) => Dom.make(tag, { className });
    this.heading = part("figcaption", "card-heading");
    this.legend = part("ul", "legend");
    this.remarks = part("p", "remarks");
    this.footer = part("div", "card-footer");
    this.chart = new Chart(part("div", "chart"));
    this.cursor = new Cursor(this);
    const frame = Dom.make("div", { className: "frame" }, this.chart.element, this.cursor.element);
    this.element = Dom.make(
      "figure",
      { className: "card", card: this },
      this.heading,
      frame,
      this.legend,
      this.remarks,
      this.footer,
    );
    Card.intersections.observe(this.element);
    Card.resizes.observe(this.chart.element);
  }

  describe(description) {
    const { key, title, subtitle, notes = [], badge, footer } = description;
    this.description = description;
    this.isStale = true;
    this.element.dataset.key = key;
    this.element.ariaBusy = "true";
    const signature = JSON.stringify([title, subtitle, notes, badge]);
    if (signature !== this.signature) {
      this.signature = signature;
      this.cursor.element.ariaLabel = `${title}. Arrow keys read values; plus, minus and 0 zoom; Enter tells what happened.`;
      this.expander ??= Dom.make(
        "button",
        {
          className: "quiet expand",
          ariaLabel: "Enlarge",
          title: "Enlarge",
          onclick: () => this.toggleSize(),
        },
        "⤢",
      );
      this.heading.replaceChildren(
        Dom.make("h3", { title }, Dom.make("bdi", {}, title)),
        Dom.make("small", { title: subtitle ?? "" }, subtitle),
        badge ? Dom.make("span", { className: "tag", title: badge.help }, badge.text) : "",
        this.expander,
      );
      Dom.arrange(
        this.footer,
        [...notes.map((note) => Dom.make("p", { className: "note" }, note)), footer].filter(Boolean),
      );
    }
    this.element.classList.toggle("large", View.get("large") === key);
    return this;
  }

  toggleSize() {
    View.set({ large: View.get("large") === this.description.key ? null : this.description.key });
    this.element.scrollIntoView({ block: "nearest" });
  }

  async draw() {
    this.isStale = false;
    this.drawnAt = performance.now();
    this.drawnWidth = this.chart.size.width;
    if (this.drawnWidth <= 0) return;
    if (!window.vegaEmbed)
      return this.remarks.replaceChildren("The charts' library, Vega, could not be loaded.");
    try {
      this.plot = await this.description.plot(this.drawnWidth);
    } catch (error) {
      if (!(error instanceof NotReady)) throw error;
      this.remarks.replaceChildren(error.message);
      return setTimeout(() => ((this.isStale = true), Card.drawStale()), 2000);
    }
    await this.chart.draw(this.plot);
    Legend.draw(this.legend, this.plot, this.chart);
    this.remarks.replaceChildren(this.plot.remarks?.join(" · ") ?? "");
    this.cursor.element.hidden = !this.plot.curves;
    this.cursor.refresh();
    this.element.ariaBusy = String(this.isStale);
  }

  discard() {
    Card.intersections.unobserve(this.element);
    Card.resizes.unobserve(this.chart.element);
    Card.nearScreen.delete(this);
    this.cursor.leave();
    this.chart.discard();
  }
}
