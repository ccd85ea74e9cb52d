/** The SQL macros `ema` and `rolling`, for one series. Non-finite points give NaN and change nothing. */
const Smoothing = {
  ema(series, weight) {
    let sum = 0;
    let bias = 1;
    return series.values.map((value, index) => {
      if (series.breaksBefore(index)) [sum, bias] = [0, 1];
      if (!Number.isFinite(value)) return NaN;
      sum = weight * sum + (1 - weight) * value;
      bias *= weight;
      return sum / (1 - bias);
    });
  },

  mean: (series, size) => Smoothing.trailing(series, size, (count, mean) => mean),

  /** The sample standard deviation of the same windows. */
  deviation: (series, size) =>
    Smoothing.trailing(series, size, (count, mean, squares) =>
      count > 1 ? Math.sqrt(squares / (count - 1)) : NaN,
    ),

  /**
   * Calls `result` with the moments of each window. The window is a queue made of two stacks, so nothing
   * is ever subtracted: with a running sum, one spike of 1e20 would spoil every later value.
   */
  trailing(series, size, result) {
    const none = [0, 0, 0];
    const merge = ([m, a, p], [n, b, q]) =>
      m && n
        ? [m + n, (a * m) / (m + n) + (b * n) / (m + n), p + q + ((b - a) ** 2 * m * n) / (m + n)]
        : m
          ? [m, a, p]
          : [n, b, q];
    let [older, newer, newerMoments] = [[], [], none];
    return series.values.map((value, index) => {
      if (series.breaksBefore(index)) [older, newer, newerMoments] = [[], [], none];
      if (!Number.isFinite(value)) return NaN;
      newer.push(value);
      newerMoments = merge(newerMoments, [1, value, 0]);
      if (older.length + newer.length > size) {
        if (!older.length) {
          while (newer.length) older.push(merge([1, newer.pop(), 0], older.at(-1) ?? none));
          newerMoments = none;
        }
        older.pop();
      }
      return result(...merge(older.at(-1) ?? none, newerMoments));
    });
  },

  /** The EMA weight that lags as much as a trailing mean of `window` points. */
  weightOf: (window) => Number(((window - 1) / (window + 1)).toFixed(window > 100 ? 3 : 2)),
  windowOf: ([kind, strength]) => (kind === "mean" ? strength : (1 + strength) / (1 - strength)),

  /** A pair of kind and strength. */
  isOff: (smoother) => Smoothing.windowOf(smoother) <= 1,
};
