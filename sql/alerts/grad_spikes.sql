-- Finds the gradient norms that stand far above the run's own tail. The first three are a warm-up.
select true as is_needed from watched_points where role = 'grad_norm' limit 1;

insert into value_findings by name
with norms as (from watched_points where role = 'grad_norm' and i >= 3 and value > 0),

-- Few points stand this far above all that came just before, so only they pay for quantiles.
peaks as (
    from norms
    qualify value > 3 * max(value) over (partition by run order by i rows between 200 preceding and 1 preceding)
),

compared as (
    select
        peaks.run, peaks.metric, peaks.step, peaks.value, peaks.i,
        count(*) filter (norms.i < peaks.i) as points,
        median(norms.value) filter (norms.i < peaks.i) as usual,
        quantile_cont(norms.value, 0.9) filter (norms.i < peaks.i) as high,
        if(count(*) filter (norms.i > peaks.i) >= 5, median(norms.value) filter (norms.i > peaks.i), null) as afterwards
    from peaks
    join norms on norms.run = peaks.run and norms.i between peaks.i - 100 and peaks.i + 20
    group by peaks.run, peaks.metric, peaks.step, peaks.value, peaks.i
)

select
    run, 'grad_spike' as kind, metric, step,
    '`' || metric || '` is ' || as_rounded(value) || ' at step ' || step
    || ', against a usual ' || as_rounded(usual) || '.' as message,
    if(afterwards < 3 * usual, 'It came down again.', null) as resolution
from compared
where points >= 5 and value / usual > least(greatest(pow(high / usual, 6), 8) * (1 + 5 / points), 80)
-- A norm that blows up sets one record after another.
qualify coalesce(i - lag(i) over (partition by run order by i) > 50, true);
