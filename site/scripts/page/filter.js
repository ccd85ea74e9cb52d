/** The filter above the table: words, `tag:old`, `state:failed`, `folder:sweep`, `lr=1e-5` or `lr>1e-6`. */
const Filter = {
  FIELDS: new Map([
    ["tag", (entry, wanted) => entry.tags.some((tag) => tag.toLowerCase() === wanted)],
    ["state", (entry, wanted) => entry.state.startsWith(wanted)],
    ["folder", (entry, wanted) => entry.folders.some((folder) => folder.toLowerCase().includes(wanted))],
  ]),

  apply(runs) {
    const words = (View.get("filter") ?? "").match(/(?:"[^"]*"|\S)+/g) ?? [];
    const tests = words.map((word) => Filter.test(word.replaceAll('"', ""), runs));
    return runs.filter(({ entry }) => tests.every((test) => test(entry)));
  },

  test(word, runs) {
    const [, field, wanted] = word.toLowerCase().match(/^(\w+):(.*)/) ?? [];
    if (Filter.FIELDS.has(field)) return (entry) => Filter.FIELDS.get(field)(entry, wanted);
    const [, key, relation, value] = word.match(/^([^=<>!]+)(!=|[<>]=?|=)(.+)/) ?? [];
    const bySetting = key && Filter.settingTest(key, relation, value);
    // Folders that all runs lie under tell none from another.
    const folders = runs.flatMap(({ entry }) => entry.folders).sort();
    const differsAt = [...(folders[0] ?? "")].findIndex((letter, index) => letter !== folders.at(-1)[index]);
    const shared = folders[0]?.lastIndexOf("/", differsAt < 0 ? Infinity : differsAt) ?? 0;
    const matches = Words.matcher(word);
    return (entry) => {
      const places = entry.folders.map((folder) => folder.slice(shared));
      const texts = [entry.run, entry.label, entry.state, entry.group, entry.note, ...entry.tags, ...places];
      return bySetting?.(entry) || texts.some((text) => text && matches(text));
    };
  },

  /** `lr` stands for `optim.lr` too. */
  settingTest(key, relation, wanted) {
    const isNamed = ([name]) => name === key || (name.endsWith(key) && /[./]/.test(name.at(-key.length - 1)));
    const settings = [...(Library.extra("settings") ?? [])].filter(isNamed);
    const holds = (value) => {
      const order = Columns.compare(Columns.parse(value), Columns.parse(wanted));
      return { "=": !order, "!=": order, "<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0 }[
        relation
      ];
    };
    return ({ slug }) => settings.some(([, values]) => Object.hasOwn(values, slug) && holds(values[slug]));
  },

  /** What the field offers to complete. */
  suggestions(runs) {
    const quoted = (text) => (/\s/.test(text) ? `"${text}"` : text);
    const all = runs.flatMap(({ entry }) => [
      `state:${entry.state}`,
      ...entry.tags.map((tag) => `tag:${quoted(tag)}`),
    ]);
    return [...new Set(all)].sort().map((text) => [text, ""]);
  },
};
