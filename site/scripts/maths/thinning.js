/** Chooses the points worth drawing, by the rule of the query in `charts/curves.py`. */
const Thinning = {
  /**
   * The indexes of the first, last, lowest and highest point of each piece of line, in each of `columns`
   * slices of the view. Out of view, only the points that the line enters and leaves by stay.
   */
  kept(xs, ys, pieces, [from, to], columns, isDrawable) {
    const kept = [];
    let slice = null;
    const close = () => {
      const { column, first, low, high, last } = slice;
      const wanted = column < 0 ? [last] : column > columns ? [first] : [first, low, high, last];
      kept.push(...new Set(wanted.sort((a, b) => a - b)));
    };
    for (let index = 0; index < xs.length; index++) {
      if (Number.isNaN(xs[index]) || !isDrawable(ys[index])) continue;
      const x = xs[index];
      const column =
        x < from ? -1 : x > to ? columns + 1 : Math.floor(((x - from) / (to - from || 1)) * columns);
      const isInView = column >= 0 && column <= columns;
      if (slice?.column !== column || (isInView && pieces[index] !== pieces[slice.last])) {
        if (slice) close();
        slice = { column, first: index, low: index, high: index };
      }
      if (ys[index] < ys[slice.low]) slice.low = index;
      if (ys[index] > ys[slice.high]) slice.high = index;
      slice.last = index;
    }
    if (slice) close();
    return kept;
  },
};
