/** What changed at a step. A page can ask about any, so these follow the SQL that they name; tests hold them to it. */
const Moves = {
  NOTABLE_SCORE: 6,
  /** A metric is read from so many logging intervals before the step to so many after. */
  REACH: [300, 10],

  /** The macro `moves_of`, for one series: its level `before` and `after`, and a `score`. Null with too few points. */
  ofSeries({ steps, values }, step, interval) {
    const within = (from, to) =>
      values.filter((value, index) => steps[index] >= from && steps[index] <= to && Math.abs(value) < 1e50);
    const earlier = within(step - Moves.REACH[0] * interval, step - 1).slice(-30);
    const later = within(step, step + Moves.REACH[1] * interval).slice(0, 5);
    if (earlier.length < 3 || !later.length) return null;
    const [before, lasting] = [earlier, later].map(Statistics.median);
    const noise =
      1.48 * Statistics.median(earlier.map((value) => Math.abs(value - before))) ||
      Statistics.summary(earlier).std;
    const weight = later.length >= 3 ? 1.8 : 1;
    const doesLast = weight * Math.abs(lasting - before) >= Math.abs(later[0] - before);
    const after = doesLast ? lasting : later[0];
    const unit = Math.max(noise, 0.01 * Math.abs(before), 0.01 * Math.abs(after), 1e-300);
    return { before, after, score: ((doesLast ? weight : 1) * Math.abs(after - before)) / unit };
  },

  /** The macro `bursts_of`, for one kind of line: null unless it is new there, or five times as frequent. */
  ofLines(counts, step, { interval, first_step: first, last_step: last }) {
    const [opens, closes] = [step - 2 * interval, Math.min(step + 12 * interval, last)];
    const rows = counts
      .filter(([from]) => from === null || from <= closes)
      .map(([from, to, count]) => {
        const overlap = from === null ? 0 : Math.max(Math.min(to, closes) - Math.max(from, opens) + 1, 0);
        return { from, to, count, inside: (count * overlap) / (to - from + 1) };
      });
    const total = (some, key) => some.reduce((sum, row) => sum + row[key], 0);
    const older = rows.filter(({ from }) => from === null || from < opens);
    const [count, countBefore] = [
      total(rows, "inside"),
      Math.round(total(older, "count") - total(older, "inside")),
    ];
    const onset = Math.min(...rows.filter(({ inside }) => inside > 0).map(({ from }) => from));
    const ratio = ((count / (closes - opens + 1)) * (opens - first)) / Math.max(countBefore, 1);
    if (opens <= first || onset > step + 4 * interval || (older.length && (count < 5 || ratio < 5)))
      return null;
    return {
      from: Math.max(onset, opens),
      to: Math.min(Math.max(...rows.map(({ to }) => to)), closes),
      count: Math.round(count),
      countBefore: older.length ? countBefore : null,
    };
  },
};
