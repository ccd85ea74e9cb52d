/** The card of `charts/tasks.py`. Where the site has conversations, a click on a cell leads to them. */
const TaskChart = {
  card(run) {
    const { task_chart: file, sample } = run.head.tables;
    const linked = (cell) => {
      const choices = { rollout: null, step: null, steps: null, task: null, solved: null, stop: null };
      const here = { ...Object.fromEntries(View.chosen), ...choices };
      return { ...cell, href: sample && Rollouts.address({ ...here, at: cell.from_step, outcome: cell.outcome }) };
    };
    const plot = async () => {
      const cells = await run.block(file);
      const keys = [...new Map(cells.map(({ color, outcome }) => [color, outcome]))];
      return { chart: "tasks", rows: cells.map(linked), axis: { title: "step" }, keys };
    };
    return file && { key: "top:tasks", title: "Tasks", subtitle: "a stronger colour is a higher solve rate", plot };
  },
};
