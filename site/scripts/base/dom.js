/** Builds and finds elements. Strings become text nodes, so text from logs stays text. */
const Dom = {
  get: (id) => document.getElementById(id),

  make(tag, properties = {}, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children.filter(Boolean));
    return element;
  },

  swatch(color, className = "") {
    const swatch = Dom.make("span", { className: `swatch ${className}` });
    swatch.style.setProperty("--run", color);
    return swatch;
  },

  /** Makes `wanted` the children, moving as few as it can, and keeping the focus. */
  arrange(parent, wanted) {
    const keep = new Set(wanted);
    for (const child of [...parent.children]) if (!keep.has(child)) child.remove();
    const focused = document.activeElement;
    let next = parent.firstElementChild;
    for (const child of wanted) {
      if (child === next) next = next.nextElementSibling;
      else parent.insertBefore(child, next);
    }
    if (focused !== document.activeElement) focused?.focus({ preventScroll: true });
  },

  /** Gives an element new children. What the reader opened, scrolled or focused stays so. */
  replace(element, ...children) {
    const all = (selector) => [...element.querySelectorAll(selector)];
    const [folds, controls, scrolls] = ["details[data-name]", "a, button, input, summary", ".scroll"];
    const wasOpen = new Map(all(folds).map((fold) => [fold.dataset.name, fold.open]));
    const focused = all(controls).indexOf(document.activeElement);
    const scrolled = all(scrolls).map(({ scrollLeft, scrollTop }) => [scrollLeft, scrollTop]);
    element.replaceChildren(...children.filter(Boolean));
    for (const fold of all(folds)) fold.open = wasOpen.get(fold.dataset.name) ?? fold.open;
    all(scrolls).forEach((box, index) => scrolled[index]?.some(Boolean) && box.scrollTo(...scrolled[index]));
    all(controls)[focused]?.focus({ preventScroll: true });
  },

  /** As `replace`, but only if `state`, from which `build` makes the children, has changed. */
  update(element, state, build) {
    const signature = JSON.stringify(state);
    if (element.filledWith !== signature) Dom.replace(element, ...build());
    element.filledWith = signature;
  },

  fold(name, isOpen, className, summary, ...children) {
    const fold = Dom.make(
      "details",
      { className, open: isOpen },
      Dom.make("summary", {}, ...summary),
      ...children,
    );
    fold.dataset.name = name;
    return fold;
  },

  /** A sentence in which `backticks` mark names. */
  prose: (text) => text.split("`").map((piece, index) => (index % 2 ? Dom.make("code", {}, piece) : piece)),

  /** A name that may wrap after its separators. */
  breakable: (name) => name.split(/(?<=[/_])/).flatMap((piece) => [piece, Dom.make("wbr")]),

  /** Swaps in HTML that our templates rendered and escaped. */
  fill(element, html) {
    if (element) Dom.update(element, html, () => [Dom.make("template", { innerHTML: html }).content]);
  },

  /** Leaves a field alone while someone types in it. */
  setField(field, value) {
    if (document.activeElement !== field) field.value = value;
  },

  /** `options` are pairs of value and text. */
  setOptions(select, options, value) {
    const signature = JSON.stringify(options);
    if (select.filledWith !== signature)
      select.replaceChildren(...options.map(([key, text]) => new Option(text, key)));
    select.filledWith = signature;
    select.value = value;
  },
};
