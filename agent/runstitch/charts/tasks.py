"""How often each task was solved, over the steps. Like tasks and near steps may share a cell."""

from typing import Any

import altair as alt

from runstitch.charts.style import COLOR, X

QUERY = """
with outcomes (outcome, place, color) as (
    values
        ('always solved', 1, '#0072b2'),
        ('learned', 2, '#009e73'),
        ('sometimes solved', 3, '#e69f00'),
        ('forgotten', 4, '#d55e00'),
        ('never solved', 5, '#7d8590')
),

tries as (
    select run, task, step, count(*) as rollouts, count(*) filter (solved) as solved
    from rollouts
    where run in ({runs}) and not retired and step is not null
    group by all
),

ranked as (
    select
        run, task, outcome, place, color,
        count(*) over (partition by run) as everyone,
        count(*) over (partition by run, outcome) as alike,
        row_number() over (
            partition by run, outcome
            order by
                is_eval,
                case outcome
                    when 'learned' then first_solved_step
                    when 'forgotten' then -last_solved_step
                end,
                solve_rate desc,
                md5(task)
        ) - 1 as ahead
    from tasks
    join outcomes using (outcome)
    where run in ({runs}) and first_step is not null
),

-- About 30 rows, and at least one for each outcome that occurs.
bands as (
    select
        run, task, outcome, color,
        dense_rank() over (
            partition by run
            order by place, ahead * ceil(least(everyone, 30) * alike / everyone)::int // alike
        ) as band
    from ranked
),

steps as (
    select run, step, row_number() over (partition by run order by step) - 1 as ahead
    from (select distinct run, step from tries)
),

-- At most 40 columns, of equally many steps.
periods as (
    select run, min(step) as from_step, max(step) as to_step, list(step) as steps
    from (select *, ahead // (max(ahead) over (partition by run) // 40 + 1) as period from steps)
    group by run, period
),

columns as (
    select
        run, from_step, to_step, steps,
        coalesce(lead(from_step) over in_turn, 2 * from_step - lag(from_step) over in_turn) as next_step
    from periods
    window in_turn as (partition by run order by from_step)
)

select
    run, outcome, color, band, from_step, to_step, greatest(next_step, to_step + 1) as x2,
    count(distinct task) as tasks, sum(rollouts)::bigint as rollouts, sum(solved)::bigint as solved
from tries
join bands using (run, task)
join (select * exclude (steps), unnest(steps) as step from columns) using (run, step)
group by all
order by run, band, from_step
"""

_TOOLTIP = (
    "datum.tasks + (datum.tasks > 1 ? ' tasks, ' : ' task, ') + datum.outcome"
    " + (datum.to_step > datum.x ? '. Steps ' + datum.x + ' to ' : '. Step ') + datum.to_step"
    " + ': ' + datum.solved + ' of ' + datum.rollouts + ' rollouts solved'"
)


def spec() -> Any:
    cells = (
        alt.Chart()
        .transform_calculate(x="datum.from_step", y="datum.band - 1", rate="datum.solved / datum.rollouts")
        .transform_calculate(text=_TOOLTIP)
        .mark_rect(x2Offset=-1, y2Offset=-1)
        .encode(
            x2="x2:Q",
            y=alt.Y("y:Q", axis=None, scale=alt.Scale(reverse=True, nice=False)),
            y2="band:Q",
            color=COLOR,
            # A cell with no solve stays faintly visible, unlike one with no try.
            opacity=alt.Opacity("rate:Q", legend=None, scale=alt.Scale(domain=[0, 1], range=[0.14, 1])),
            tooltip="text:N",
        )
    )
    return alt.layer(cells).encode(x=X["whole"].scale(nice=False, zero=False))
