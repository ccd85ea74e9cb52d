/** The statistics that depend on what the reader picks. Tests hold each to the SQL that it names. */
const Statistics = {
  summary(values) {
    const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
    const squares = values.reduce((sum, value) => sum + (value - mean) ** 2, 0);
    return { mean, std: values.length > 1 ? Math.sqrt(squares / (values.length - 1)) : null };
  },

  lowerMedian: (values) => Float64Array.from(values).sort()[(values.length - 1) >> 1],

  median(values) {
    const sorted = Float64Array.from(values).sort();
    return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
  },

  /** The steps and values of a series' finite points. */
  finite({ steps, values }) {
    return {
      steps: steps.filter((_, index) => Number.isFinite(values[index])),
      values: values.filter(Number.isFinite),
    };
  },

  /** The macro `compare_at`. A series that has no mean there gets null. */
  compareAt(allSeries, chosenStep, width, gap) {
    const arms = allSeries.map(Statistics.finite).map(({ steps, values }) => {
      const spacing =
        Statistics.lowerMedian(steps.subarray(1).map((step, index) => step - steps[index])) ?? 1;
      return { steps, values, spacing };
    });
    const step =
      chosenStep ?? Statistics.lastSharedStep(arms.map(({ steps }) => steps).filter(({ length }) => length));
    for (const arm of arms)
      arm.recent = arm.steps.filter((one) => one <= step && one > step - width * arm.spacing);
    const present = arms.filter(({ steps, recent }) => steps.at(-1) >= step && recent.length);
    const [sparsest] = present.toSorted((a, b) => b.spacing - a.spacing || a.recent.length - b.recent.length);
    const read = ({ steps, values, spacing }, mark) => {
      const at = steps.findLastIndex((one) => one <= mark);
      if (steps[at] === mark) return { value: values[at], isLogged: true };
      const [jump, share] = [steps[at + 1] - steps[at], (mark - steps[at]) / (steps[at + 1] - steps[at])];
      return jump <= gap * spacing ? { value: (1 - share) * values[at] + share * values[at + 1] } : null;
    };
    let marks = Array.from(sparsest?.recent ?? [], (mark) => ({
      mark,
      all: present.map((arm) => read(arm, mark)),
    }));
    marks = marks.filter(({ all }) => all.every(Boolean));
    const exact = marks.filter(({ all }) => all.every(({ isLogged }) => isLogged));
    marks = (exact.some(({ mark }) => mark > 1) ? exact : marks).slice(-width);
    const results = arms.map((arm) => {
      const readings = present.includes(arm) ? marks.map(({ all }) => all[present.indexOf(arm)]) : [];
      if (!readings.length) return null;
      const isInterpolated = readings.some(({ isLogged }) => !isLogged);
      return { ...Statistics.summary(readings.map(({ value }) => value)), isInterpolated };
    });
    return { step, marks: marks.map(({ mark }) => mark), results };
  },

  /** The last step after the first that all have logged, or else the last that all have reached. */
  lastSharedStep(allSteps) {
    const ends = allSteps.map((steps) => steps.length - 1);
    const reached = Math.min(...allSteps.map((steps) => steps.at(-1)));
    // Walks back along all arms at once, until they stand on one step or one of them runs out.
    for (let step = reached; step > 1 && step < Infinity;) {
      const latest = allSteps.map((steps, arm) => {
        while (steps[ends[arm]] > step) ends[arm]--;
        return steps[ends[arm]];
      });
      if (latest.every((one) => one === step)) return step;
      step = Math.min(...latest);
    }
    return reached;
  },

  /** The half-width of the interval in `compare_groups`, for two of `{ n, std }`; NaN if there is none. */
  welchMargin(one, other) {
    const [a, b] = [one, other].map(({ n, std }) => (n > 1 ? std ** 2 / n : NaN));
    const df = (a + b) ** 2 / (a ** 2 / (one.n - 1) + b ** 2 / (other.n - 1));
    const fit = [0.102309, -0.320486, 0.170211, 0.706875, 1.210265].reduce(
      (sum, term) => (sum + term) / df,
      0,
    );
    return 1.959964 * Math.exp(fit) * Math.sqrt(a + b);
  },

  /** The view `seed_groups`. Each member has `steps` and `values`. */
  acrossSeeds(members) {
    const byStep = new Map();
    for (const { steps, values } of members) {
      values.forEach((value, index) => {
        if (!byStep.has(steps[index])) byStep.set(steps[index], []);
        if (Number.isFinite(value)) byStep.get(steps[index]).push(value);
      });
    }
    const steps = Float64Array.from(byStep.keys()).sort();
    const summaries = Array.from(steps, (step) => Statistics.summary(byStep.get(step)));
    return {
      steps,
      counts: steps.map((step) => byStep.get(step).length),
      means: Float64Array.from(summaries, ({ mean }) => mean),
      stds: Float64Array.from(summaries, ({ std }) => std ?? NaN),
    };
  },
};
