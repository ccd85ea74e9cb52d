-- Finds where the evaluation score falls for good while the reward rises: the mark of a reward that is being hacked.
insert into value_findings by name
with smoothed_scores as (
    select
        *,
        row_number() over series - 1 as i,
        avg(value) over (series rows 1 preceding) as smooth,
        greatest(value, lag(value) over series) as lasting,
        value - 2 * lag(value) over series + lag(value, 2) over series as bend
    from evaluations
    window series as (partition by run order by step)
),

compared as (
    select
        *,
        arg_max({'score': smooth, 'step': step, 'reward': reward, 'variance': variance}, smooth) over past as best,
        -- Second differences are blind to the trend.
        sqrt(avg(bend * bend) over (partition by run order by step rows 20 preceding) / 6) as noise
    from smoothed_scores
    window past as (partition by run order by step rows between 199 preceding and 2 preceding)
),

firsts as (
    select compared.*, metric, -(3 * best.score + lasting) / 4 as normal_level
    from compared
    join run_roles using (run)
    join runs_to_examine using (run)
    where
        role = 'eval_score' and i >= 4 and step >= settled_before
        and best.score - lasting > greatest(0.1 * abs(best.score), (4.6 + 12 / i) * noise)
        and reward - best.reward > greatest(0.05 * abs(best.reward), 3 * sqrt(variance + best.variance))
    qualify row_number() over (partition by run order by step) = 1
)

select
    run, 'eval_divergence' as kind, 'eval_score' as role, metric, step, normal_level,
    '`' || metric || '` fell from ' || as_rounded(best.score) || ' to ' || as_rounded(value)
    || ' between steps ' || best.step || ' and ' || step || ', while the reward rose from '
    || as_rounded(best.reward) || ' to ' || as_rounded(reward) || '.' as message,
    (
        select min(later.step)
        from smoothed_scores as later
        where later.run = firsts.run and later.step > firsts.step and -later.smooth < normal_level
    ) as last_step
from firsts;
