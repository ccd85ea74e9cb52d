/** Chooses the arms of a comparison and measures them, as `runstitch compare` does. */
const Comparison = {
  async make(runs, key, chosenStep, width) {
    const isBaseline = Comparison.baselineTest(runs);
    const all = runs.map((run) => ({ run, place: run.current.get(run.resolve(key)) }));
    const ends = all.filter(({ place }) => place).map(({ place }) => place.tally.last_step);
    // One run that died early would drag the step of the whole comparison back with it.
    const shortest = chosenStep === null ? Statistics.median(ends) / 2 : -Infinity;
    for (const one of all) {
      if (!one.place) one.reason = "without this metric";
      else if (one.place.tally.last_step < shortest && !isBaseline(one.run))
        one.reason = "less than half as long as most";
    }
    const seeds = all.filter(({ reason }) => !reason);
    const near = chosenStep ?? Math.min(...seeds.map(({ place }) => place.tally.last_step));
    const spacings = seeds.map(({ place: { tally } }) => (tally.last_step - tally.first_step) / tally.points);
    const reach = 4 * (width + 1) * Math.max(...spacings);
    const allSeries = await Promise.all(
      seeds.map(({ run, place }) => run.points(place, near - reach, near + reach)),
    );
    const { step, marks, results } = Statistics.compareAt(
      allSeries,
      chosenStep,
      width,
      Library.catalog.settings.gap,
    );
    seeds.forEach((seed, index) => {
      seed.result = results[index];
      if (!seed.result) seed.reason = "with no value there";
    });

    const groups = Map.groupBy(seeds, (seed) => (Controls.isOn("seeds") && seed.run.entry.group) || seed);
    const hasGroups = groups.size < seeds.length;
    const arms = [...groups].map(([name, members]) => Comparison.arm(name, members, marks, hasGroups));
    const baseline =
      arms.find(({ members }) => members.some(({ run }) => isBaseline(run))) ?? arms.find(({ n }) => n);
    for (const arm of arms) {
      arm.difference = arm.mean - baseline?.mean;
      arm.margin = baseline && arm !== baseline ? Statistics.welchMargin(arm, baseline) : NaN;
    }
    return { step, marks, arms, baseline, hasGroups, seeds, leftOut: all.filter(({ reason }) => reason) };
  },

  /** Whether the reader, or else the configuration, has named a run as the baseline. */
  baselineTest(runs) {
    const picked = runs.find(({ entry }) => entry.slug === View.get("baseline"));
    const { baseline } = Library.catalog.settings;
    return (run) =>
      picked ? run === picked : baseline !== null && [run.entry.run, run.entry.group].includes(baseline);
  },

  /** Among groups a seed is the unit, since the steps of one run are not independent of each other. */
  arm(name, members, marks, hasGroups) {
    const [{ run, place, result }] = members;
    const means = members.filter((member) => member.result).map((member) => member.result.mean);
    const span = (from, to) => `${Words.whole(from)}–${Words.whole(to)}`;
    return {
      ...(hasGroups || !result ? Statistics.summary(means) : result),
      ...{ run, members, n: means.length, label: members.length > 1 ? name : run.shortLabel },
      steps: means.length
        ? span(marks[0], marks.at(-1))
        : `has ${span(place.tally.first_step, place.tally.last_step)}`,
    };
  },
};
