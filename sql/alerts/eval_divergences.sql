-- Finds where the evaluation score falls for good while the reward rises: the mark of a reward that is being hacked.
create or replace temp table eval_divergences as
with evaluations as (from watched_points where role = 'eval_score' and i is not null),

rewards as (
    select evaluations.run, evaluations.step, avg(points.value) as reward, var_samp(points.value) / count(*) as variance
    from (from watched_points where role = 'reward' and i is not null) as points
    asof join evaluations on evaluations.run = points.run and points.step <= evaluations.step
    group by all
),

paired as (
    select
        *,
        avg(value) over (series rows 1 preceding) as smooth,
        greatest(value, lag(value) over series) as lasting,
        value - 2 * lag(value) over series + lag(value, 2) over series as bend
    from evaluations
    join rewards using (run, step)
    window series as (partition by run order by step)
),

compared as (
    select
        *,
        arg_max({'score': smooth, 'step': step, 'reward': reward, 'variance': variance}, smooth) over past as best,
        -- Second differences are blind to the trend.
        sqrt(avg(bend * bend) over (partition by run order by step rows 20 preceding) / 6) as noise
    from paired
    window past as (partition by run order by step rows between unbounded preceding and 2 preceding)
),

firsts as (
    from compared
    where
        i >= 4 and best.score - lasting > greatest(0.1 * abs(best.score), (3.5 + 6 / i) * noise)
        and reward - best.reward > greatest(0.05 * abs(best.reward), 3 * sqrt(variance + best.variance))
    qualify row_number() over (partition by run order by step) = 1
)

select
    run, 'eval_divergence' as kind, firsts.metric, firsts.step,
    '`' || firsts.metric || '` fell from ' || as_rounded(best.score) || ' to ' || as_rounded(firsts.value)
    || ' between steps ' || best.step || ' and ' || firsts.step || ', while the reward rose from '
    || as_rounded(best.reward) || ' to ' || as_rounded(firsts.reward) || '.' as message,
    last_step,
    'The score was back by step ' || last_step || '.' as resolution
from firsts, lateral (
    select min(step) as last_step
    from paired
    where paired.run = firsts.run and paired.step > firsts.step and smooth > (3 * best.score + firsts.lasting) / 4
);
