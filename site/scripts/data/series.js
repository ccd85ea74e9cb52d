/**
 * Points of one curve, in step order. Times are seconds, or NaN.
 *
 * An outline, as `render/outline.py` makes it, has few of the points, and brings their `jumps` and `means`.
 */
class Series {
  constructor([steps, times, values, jumps, means], interval) {
    Object.assign(this, { steps, times, values, means, isOutline: Boolean(means) });
    this.jumps = jumps ?? steps.map((step, index) => step - steps[index - 1]);
    this.interval = interval ?? Statistics.lowerMedian(this.jumps.subarray(1)) ?? Infinity;
  }

  /** Remembers the last result, since zooming and toggling redraw without changing it. */
  smoothed(smoother) {
    if (Smoothing.isOff(smoother)) return this.values;
    if (this.smoothedAs !== `${smoother}`)
      this.smoothedValues = this.isOutline ? this.unbrokenMeans() : Smoothing[smoother[0]](this, smoother[1]);
    this.smoothedAs = `${smoother}`;
    return this.smoothedValues;
  }

  /** The mean of a bucket with a gap in it would mix two stretches. */
  unbrokenMeans() {
    let isBroken = false;
    return this.means.map((mean, index) => {
      isBroken ||= this.breaksBefore(index);
      const kept = isBroken ? NaN : mean;
      isBroken &&= Number.isNaN(mean);
      return kept;
    });
  }

  /** As the view `stretches` has it. */
  breaksBefore(index) {
    const { jumps } = this;
    const isLong = jumps[index] > Library.catalog.settings.gap * this.interval;
    return isLong && jumps[index] !== jumps[index - 1] && jumps[index] !== jumps[index + 1];
  }

  /** For each point, its stretch, and its piece of line: a long row of non-finite values breaks that too. */
  get parts() {
    if (!this.knownParts) {
      const [stretches, pieces] = [0, 1].map(() => new Uint32Array(this.steps.length));
      let [stretch, piece, lastFinite] = [0, 0, NaN];
      this.values.forEach((value, index) => {
        if (this.breaksBefore(index)) stretch++;
        if (Number.isFinite(value)) {
          if (index - lastFinite > Library.catalog.settings.gap) piece++;
          lastFinite = index;
        }
        [stretches[index], pieces[index]] = [stretch, stretch + piece];
      });
      this.knownParts = { stretches, pieces };
    }
    return this.knownParts;
  }

  /** The values at other steps, on straight lines between the finite points; NaN beyond their ends. */
  valuesAt(wanted) {
    const isFinite = (_, index) => Number.isFinite(this.values[index]);
    const [steps, values] = [this.steps.filter(isFinite), this.values.filter(isFinite)];
    let next = 0;
    return wanted.map((step) => {
      while (steps[next] < step) next++;
      if (steps[next] === step) return values[next];
      const share = (step - steps[next - 1]) / (steps[next] - steps[next - 1]);
      return (1 - share) * values[next - 1] + share * values[next];
    });
  }
}
