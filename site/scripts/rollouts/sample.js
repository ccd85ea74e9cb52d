/** A run's sample of rollouts: its index, and packs of conversations that load when one is read. */
class RolloutSample {
  constructor(index) {
    this.index = index;
    this.tasks = new Map(Object.entries(index.tasks));
    this.packs = new Map();
  }

  /** Rejects if the pack cannot be loaded; the next call tries again. */
  async stored({ id, pack }) {
    if (!this.packs.get(pack))
      this.packs.set(pack, Files.load(this.index.packs[pack], this.packs.has(pack) ? Date.now() : 0));
    const content = await this.packs.get(pack);
    if (content) return content[id];
    this.packs.set(pack, null);
    throw new Error("The conversations could not be loaded.");
  }

  matching({ solved, stop, outcome, task }) {
    const words = task.toLowerCase().split(/\s+/);
    const isWanted = ([name, about]) =>
      (!outcome || about.outcome === outcome) &&
      (this.tasks.has(task)
        ? name === task
        : words.every((word) => `${name} ${about.question}`.toLowerCase().includes(word)));
    const tasks = new Map([...this.tasks].filter(isWanted));
    return this.index.rollouts.filter(
      (rollout) =>
        tasks.has(rollout.task) &&
        (!solved || rollout.solved === (solved === "1")) &&
        (!stop || rollout.stop_reason === stop),
    );
  }

  static groupKey = ({ step, is_eval, group }) => `${step} ${is_eval} ${group}`;

  groupOf(rollout) {
    const key = RolloutSample.groupKey(rollout);
    return this.index.rollouts.filter((other) => RolloutSample.groupKey(other) === key);
  }

  /** Its task's rollouts by step, from early to late. */
  historyOf({ task }) {
    const rollouts = this.index.rollouts.filter((other) => other.task === task);
    return [...Map.groupBy(rollouts, ({ step }) => step).values()];
  }
}
