/** The browser of a run's conversations: the step, the filters and the list. */
const Rollouts = {
  FILTERS: ["solved", "stop", "outcome", "task"],
  MOST_LISTED: 400,
  sample: null,

  stepName: (step) => (step === null ? "No step" : `Step ${Words.whole(step)}`),

  async show(run) {
    const { sample: file } = run.head.tables;
    if (!file) return;
    if (Rollouts.file !== file) {
      Rollouts.file = file;
      const index = await Files.load(file, Rollouts.hasFailed ? Date.now() : 0);
      if (Rollouts.file !== file) return;
      Rollouts.hasFailed = !index;
      if (index) Rollouts.sample = new RolloutSample(index);
      else return Rollouts.tryAgain(run);
    }
    if (!Rollouts.sample) return;
    if (!Dom.get("rollout-list").onclick) Rollouts.listen();
    Rollouts.follow();
    Rollouts.browse();
  },

  tryAgain(run) {
    Rollouts.file = null;
    Dom.get("rollout-summary").replaceChildren("The rollouts could not be loaded. Trying again…");
    setTimeout(() => Rollouts.show(run), 2000);
  },

  /** For the panel that a click on a chart opens. */
  invitation(run, step) {
    if (!run.head.tables.sample) return [];
    const chosen = RunPage.slug ? Object.fromEntries(View.chosen) : {};
    const page = RunPage.slug ? "" : `${document.body.dataset.root}runs/${run.entry.slug}.html`;
    const href = page + Rollouts.address({ ...chosen, step: null, steps: null, at: step });
    return [Dom.make("p", {}, Dom.make("a", { href }, "Read the rollouts of this step"))];
  },

  /** A fragment that brings the reader to the browser. */
  address: (choices) =>
    `#${new URLSearchParams(Object.entries({ ...choices, read: 1 }).filter(([, value]) => value !== null))}`,

  /** The browser has a step of its own, `at`, since `step` opens a panel that would cover it. */
  follow() {
    const [step, isFirst] = [View.number("step"), Rollouts.followed === undefined];
    const isPicked = step !== null && step !== Rollouts.followed && !(isFirst && View.get("at"));
    Rollouts.followed = step;
    if (isPicked) {
      Rollouts.isNear = true;
      View.set({ at: step, rollout: null, steps: null });
    }
    if (View.flag("read") || (isFirst && View.get("rollout"))) {
      Rollouts.isNear = true;
      View.set({ read: null });
      requestAnimationFrame(() => Dom.get("conversations").scrollIntoView());
    }
  },

  listen() {
    Dom.get("rollout-filters").hidden = false;
    const choose = (changes) => View.set({ rollout: null, ...changes });
    for (const key of Rollouts.FILTERS)
      Dom.get(`rollout-${key}`).oninput = ({ target }) => choose({ [key]: target.value || null });
    const go = (place) => choose({ at: Rollouts.steps[place] ?? "none", steps: null });
    const slider = Dom.get("rollout-step");
    slider.oninput = () => go(slider.valueAsNumber);
    Dom.get("rollout-earlier").onclick = () => go(Math.max(slider.valueAsNumber - 1, 0));
    Dom.get("rollout-later").onclick = () => go(Math.min(slider.valueAsNumber + 1, slider.max));
    Dom.get("rollout-steps").onchange = ({ target }) => View.set({ steps: target.checked ? "all" : null });
    Dom.get("rollout-layouts").onclick = ({ target }) => target.value && View.set({ layout: target.value });
    const list = Dom.get("rollout-list");
    list.onclick = ({ target }) => target.closest("button") && Rollouts.open(target.closest("button").value);
    list.onkeydown = (event) => {
      const buttons = [...list.querySelectorAll("button")];
      const next = buttons[buttons.indexOf(event.target) + { ArrowDown: 1, ArrowUp: -1 }[event.key]];
      if (!next) return;
      event.preventDefault();
      next.focus();
      next.click();
    };
    // No conversation is loaded until the reader comes near.
    new IntersectionObserver(
      (entries) => {
        if (Rollouts.isNear || !entries.some((entry) => entry.isIntersecting)) return;
        Rollouts.isNear = true;
        Rollouts.browse();
      },
      { rootMargin: "200px" },
    ).observe(Dom.get("rollout-filters"));
  },

  /** The link says the step too, since the sample may come to drop the rollout. */
  open(id) {
    const { step } = Rollouts.sample.index.rollouts.find((rollout) => rollout.id === id);
    View.set({ rollout: id, at: step ?? "none" });
  },

  browse() {
    const { sample } = Rollouts;
    const filters = Object.fromEntries(Rollouts.FILTERS.map((key) => [key, View.get(key) ?? ""]));
    const matching = sample.matching(filters);
    Rollouts.steps = [...new Set(matching.map(({ step }) => step))];
    const asked = View.number("at");
    const current = Rollouts.nearestStep(asked);
    const hasAllSteps = View.get("steps") === "all";
    const atStep = matching.filter((rollout) => rollout.step === current);
    const listed = hasAllSteps ? matching : atStep;
    const chosen =
      atStep.find(({ id }) => id === View.get("rollout")) ?? atStep.find(({ reward }) => reward !== null) ?? atStep[0];

    Rollouts.showControls(filters, current, hasAllSteps);
    Rollouts.showSummary(listed, hasAllSteps ? undefined : current, asked);
    Dom.get("rollout-panes").hidden = !chosen;
    if (chosen) Rollouts.showList(listed, chosen, hasAllSteps);
    if (chosen && Rollouts.isNear) RolloutReading.show(sample, chosen);
  },

  /** With none asked for, the newest when the reader came: a live run must not turn the page. */
  nearestStep(asked) {
    const { steps, sample } = Rollouts;
    if (!Rollouts.isNear || Rollouts.newest === undefined) Rollouts.newest = sample.index.steps.at(-1).step;
    if (View.get("at") === "none" && steps.includes(null)) return null;
    const distance = (step) => (step === null ? Infinity : Math.abs(step - (asked ?? Rollouts.newest)));
    return steps.reduce((best, step) => (distance(step) <= distance(best) ? step : best), null);
  },

  showControls(filters, step, hasAllSteps) {
    const { rollouts, steps } = Rollouts.sample.index;
    const reasons = [...new Set([filters.stop, ...rollouts.map((one) => one.stop_reason)].filter(Boolean))];
    const options = reasons.sort(Words.compare).map((reason) => [reason, reason]);
    Dom.setOptions(Dom.get("rollout-stop"), [["", "Any stop reason"], ...options], filters.stop);
    Dom.get("rollout-stop").hidden = !reasons.length;
    for (const key of Rollouts.FILTERS) Dom.setField(Dom.get(`rollout-${key}`), filters[key]);
    Dom.get("rollout-stepper").hidden = steps.length < 2;
    Dom.get("rollout-steps").checked = hasAllSteps;
    Object.assign(Dom.get("rollout-step"), {
      max: Math.max(Rollouts.steps.length - 1, 0),
      value: Rollouts.steps.indexOf(step),
      ariaValueText: Rollouts.stepName(step),
    });
  },

  showSummary(listed, step, asked) {
    const summary = Dom.get("rollout-summary");
    if (!listed.length) {
      const clear = () => View.set(Object.fromEntries(Rollouts.FILTERS.map((key) => [key, null])));
      const button = Dom.make("button", { className: "link", onclick: clear }, "Clear the filters");
      return summary.replaceChildren("No rollout in the sample matches. ", button);
    }
    const whole = Rollouts.sample.index.steps.find((one) => one.step === step);
    if (!whole) {
      const shown = listed.length > Rollouts.MOST_LISTED ? `; ${Rollouts.MOST_LISTED} are listed` : "";
      const count = `${Words.counted(listed.length, "rollout")} of the sample${shown}`;
      return summary.replaceChildren(Dom.make("b", {}, "All steps"), ` · ${count}`);
    }
    const facts = [
      `${Words.whole(whole.solved)} of ${Words.counted(whole.rollouts, "rollout")} solved`,
      whole.reward !== null && `mean reward ${Words.number(whole.reward, 3)}`,
      listed.length < whole.rollouts && `${listed.length} listed`,
    ];
    const isNearest = asked !== null && step !== null && asked !== step;
    summary.replaceChildren(
      Dom.make("b", {}, step === null ? "" : Rollouts.stepName(step)),
      isNearest ? ` (the nearest to ${Words.whole(asked)} with any to list)` : "",
      (step === null ? "" : " · ") + facts.filter(Boolean).join(" · "),
    );
  },

  showList(listed, chosen, hasAllSteps) {
    const list = Dom.get("rollout-list");
    const around = Math.floor(listed.indexOf(chosen) / Rollouts.MOST_LISTED) * Rollouts.MOST_LISTED;
    const from = Math.max(0, Math.min(around, listed.length - Rollouts.MOST_LISTED));
    const shown = listed.slice(from, from + Rollouts.MOST_LISTED);
    const key = [hasAllSteps, ...shown.map(({ id }) => id)].join();
    if (list.shown !== key) {
      const groups = [...Map.groupBy(shown, RolloutSample.groupKey).values()];
      list.replaceChildren(...groups.map((group) => Rollouts.listedGroup(group, hasAllSteps)));
      list.shown = key;
    }
    for (const button of list.querySelectorAll("button")) {
      const isChosen = button.value === chosen.id;
      const isOutOfSight = Math.abs(button.offsetTop - list.scrollTop - list.clientHeight / 2) > list.clientHeight / 2;
      if (isChosen && button.ariaCurrent !== "true" && isOutOfSight) list.scrollTop = button.offsetTop - 80;
      button.ariaCurrent = isChosen;
      button.tabIndex = isChosen ? 0 : -1;
    }
  },

  listedGroup(group, hasAllSteps) {
    const [{ task, step, is_eval, group_size }] = group;
    const { question } = Rollouts.sample.tasks.get(task);
    const facts = [
      hasAllSteps && Rollouts.stepName(step),
      is_eval && "eval",
      group.length < group_size && `${group.length} of ${group_size}`,
      question && !/[0-9a-f]{16}$/.test(task) && task,
    ];
    const entry = ({ id, solved, reward, stop_reason, turns }) =>
      Dom.make(
        "button",
        { value: id },
        Dom.make("span", { className: solved ? "solved" : "unsolved", ariaLabel: solved ? "Solved" : "Not solved" }, solved ? "✓" : "✕"),
        Dom.make("b", {}, Words.number(reward, 3)),
        Dom.make("small", {}, stop_reason ?? ""),
        turns && Dom.make("small", {}, Words.counted(turns, "turn")),
      );
    return Dom.make(
      "div",
      { className: "listed-group" },
      Dom.make("p", { title: question }, question || task),
      Dom.make("small", { title: task }, facts.filter(Boolean).join(" · ")),
      ...group.map(entry),
    );
  },
};
