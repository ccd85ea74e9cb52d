/** Numbers and times as people read them, and how text is searched and sorted. */
const Words = {
  number(value, digits = 4) {
    if (value === null || value === undefined) return "–";
    if (Number.isNaN(value)) return "NaN";
    const size = Math.abs(value);
    const sign = value < 0 ? "−" : "";
    if (size === Infinity) return `${sign}inf`;
    if (size >= 1e3 && size < 1e9)
      return (
        sign +
        size.toLocaleString("en-US", { maximumFractionDigits: size < 1e6 ? Math.max(digits - 2, 0) : 0 })
      );
    const rounded = Number(size.toPrecision(digits));
    return sign + (size >= 1e9 || (size && size < 1e-4) ? rounded.toExponential() : rounded);
  },

  signed: (value, digits) => (value > 0 ? "+" : "") + Words.number(value, digits),
  whole: (value) => Math.round(value).toLocaleString("en-US"),
  counted: (count, noun) => `${Words.whole(count)} ${noun}${count === 1 ? "" : "s"}`,

  /** The first few names, and how many more there are. */
  some(names, most = 6) {
    const rest = names.length - most;
    return names.slice(0, most).join(", ") + (rest > 0 ? ` and ${Words.whole(rest)} more` : "");
  },

  moment: (milliseconds) => `${new Date(milliseconds).toISOString().slice(0, 19).replace("T", " ")} UTC`,

  ago(epoch) {
    const seconds = Math.max(0, Date.now() / 1000 - epoch);
    const [size, unit] = [
      [86400, "d"],
      [3600, "h"],
      [60, "min"],
    ].find(([size]) => seconds >= 1.5 * size) ?? [1, "s"];
    return `${Math.round(seconds / size)} ${unit} ago`;
  },

  compare: new Intl.Collator("en", { numeric: true }).compare,

  /** Every word must occur, literally or as a regular expression. */
  matcher(query) {
    const tests = query
      .toLowerCase()
      .split(/\s+/)
      .filter(Boolean)
      .map((word) => {
        let pattern = null;
        try {
          pattern = new RegExp(word);
        } catch {
          // Half-typed patterns are normal, and still match literally.
        }
        return (text) => text.includes(word) || pattern?.test(text);
      });
    return (text) => tests.every((test) => test(text.toLowerCase()));
  },
};
