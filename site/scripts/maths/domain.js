/** Ranges that the reader's choices call for. Otherwise a chart's spec sets its axes. */
const Domain = {
  extent(arrays) {
    let [low, high] = [Infinity, -Infinity];
    for (const array of arrays) {
      for (const value of array) {
        if (value < low) low = value;
        if (value > high) high = value;
      }
    }
    return low <= high ? [low, high] : [0, 1];
  },

  padded([low, high], share) {
    const padding =
      high - low <= 2e-7 * Math.abs(high) ? Math.abs(high) / 10 || 1 : high * share - low * share;
    return [Math.max(low - padding, -Number.MAX_VALUE / 2), Math.min(high + padding, Number.MAX_VALUE / 2)];
  },

  paddedLog([low, high], share) {
    const factor = high / low < 1 + 2e-7 ? 2 : high ** share / low ** share;
    return [low / factor || low, Math.min(high * factor, Number.MAX_VALUE)];
  },

  /** Powers of ten if the range holds enough of them, else 1, 2 and 5, else evenly spaced values. */
  logTicks([low, high]) {
    const range = (from, to, stride) =>
      Array.from({ length: (to - from) / stride + 1 }, (_, index) => from + index * stride);
    const inside = (ticks) => ticks.filter((tick) => tick >= low && tick <= high);
    const [first, last] = [Math.floor(Math.log10(low)), Math.ceil(Math.log10(high))];
    for (const mantissas of [[1], [1, 2, 5]]) {
      const exponents = range(first, last, Math.max(1, Math.ceil((last - first) / 7)));
      const ticks = inside(
        exponents.flatMap((exponent) => mantissas.map((mantissa) => Number(`${mantissa}e${exponent}`))),
      );
      if (ticks.length >= 3) return ticks;
    }
    const unit = 10 ** Math.floor(Math.log10((high - low) / 6));
    const stride = unit * [1, 2, 5, 10].find((factor) => factor * unit >= (high - low) / 6);
    return inside(
      range(Math.floor(low / stride), Math.ceil(high / stride), 1).map((index) => index * stride),
    );
  },

  /** Drops the values that lie further from the middle 90% than that is wide. */
  withoutOutliers(values) {
    const sorted = Float64Array.from(values).sort();
    const skipped = sorted.length < 5 ? 0 : Math.ceil(sorted.length * 0.05);
    const [low, high] = [sorted[skipped], sorted.at(-1 - skipped)];
    return sorted.filter((value) => value >= low - (high - low) && value <= high + (high - low));
  },
};
