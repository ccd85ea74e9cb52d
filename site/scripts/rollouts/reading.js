/** The pane that shows the chosen rollout: alone, in its group, or beside its task at other steps. */
const RolloutReading = {
  async show(sample, rollout) {
    const [group, history] = [sample.groupOf(rollout), sample.historyOf(rollout)];
    const counts = { one: 2, group: group.length, time: history.length };
    const wanted = View.oneOf("layout", Object.keys(counts));
    const layout = counts[wanted] > 1 ? wanted : "one";
    for (const button of Dom.get("rollout-layouts").children) {
      button.ariaPressed = button.value === layout;
      button.disabled = counts[button.value] < 2;
      button.title = button.disabled ? "The sample has no other to set beside it" : "";
    }
    const choices = { one: () => [rollout], group: () => group, time: () => RolloutReading.ends(history) };
    const rollouts = choices[layout]();
    // A live update must not close what the reader has unfolded.
    const key = [layout, ...rollouts.map(({ id }) => id)].join();
    const pane = Dom.get("rollout-reading");
    if (pane.shown === key) return;
    pane.shown = key;
    pane.ariaBusy = true;
    const content = await RolloutReading.content(sample, rollouts, layout, history).catch((error) => {
      const retry = Dom.make("button", { className: "link", onclick: () => View.set({}) }, "Try again");
      return [Dom.make("p", { className: "banner bad" }, `${error.message} `, retry)];
    });
    if (pane.shown !== key) return;
    const focused = document.activeElement.id;
    pane.replaceChildren(...content.filter(Boolean));
    // What could not be shown is tried again at the next update.
    if (!pane.querySelector("footer")) pane.shown = null;
    if (focused) Dom.get(focused)?.focus({ preventScroll: true });
    pane.scrollTop = 0;
    pane.ariaBusy = false;
  },

  /** Unless the reader has chosen, the median rollouts of the first and the last step. */
  ends(history) {
    const chosen = (key) => history.flat().find(({ id }) => id === View.get(key));
    const median = (rollouts) => rollouts[Math.floor((rollouts.length - 1) / 2)];
    return [chosen("early") ?? median(history[0]), chosen("late") ?? median(history.at(-1))];
  },

  async content(sample, rollouts, layout, history) {
    const stored = await Promise.all(rollouts.map((rollout) => sample.stored(rollout)));
    const task = RolloutReading.task(sample, rollouts[0], stored.find(Boolean)?.transcript);
    if (layout === "one") return [task, Transcript.column(rollouts[0], stored[0], 0)];
    const columns = rollouts.map((rollout, index) => ({
      rollout,
      stored: stored[index],
      heading: layout === "time" && RolloutReading.chooser(index ? "late" : "early", rollout, history),
    }));
    return [task, ...Transcript.sideBySide(columns)];
  },

  chooser(key, { id }, history) {
    const select = Dom.make("select", { id: `rollout-${key}`, ariaLabel: `The ${key} rollout` });
    const name = ({ step, reward }) => `${Rollouts.stepName(step)}, reward ${Words.number(reward)}`;
    Dom.setOptions(
      select,
      history.flat().map((rollout) => [rollout.id, name(rollout)]),
      id,
    );
    select.onchange = () => View.set({ [key]: select.value });
    return select;
  },

  task(sample, { task }, transcript) {
    const about = sample.tasks.get(task);
    const solves = Math.round(about.solve_rate * about.rollouts);
    const [first, last] = [about.first_solved_step, about.last_solved_step];
    const when = first === last ? `at step ${first}` : `first at step ${first} and last at ${last}`;
    const record = `${about.outcome}: ${Words.whole(solves)} of ${Words.whole(about.rollouts)} solved`;
    const follow = () => View.set({ task, steps: "all", solved: null, stop: null, outcome: null });
    const link = Dom.make("button", { className: "link", title: "List its rollouts", onclick: follow }, task);
    const facts = [
      ["Task", link, Dom.make("small", {}, ` ${record}${first === null ? "" : `, ${when}`}`)],
      ["Answer", transcript?.answer],
      ["Tools", transcript?.tools.join(", ")],
    ].filter(([, value]) => value);
    const entries = facts.flatMap(([name, ...value]) => [Dom.make("dt", {}, name), Dom.make("dd", {}, ...value)]);
    return Dom.make("dl", { className: "task-facts" }, ...entries);
  },
};
