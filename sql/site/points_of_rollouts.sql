select
    run, if(is_eval, 'eval ', '') || measure as metric, 'rollouts' as kind, '' as job, '' as counter, step,
    null::timestamp as "time", share::double as value
from (
    select run, step, is_eval, measure, share
    from rollout_steps
    unpivot (
        share for measure in (solve_rate as 'solve rate', all_pass_share as 'all pass', all_fail_share as 'all fail')
    )
    union all
    select run, step, is_eval, 'rollout reward', avg(reward)
    from rollouts
    where not retired and reward is not null
    group by run, step, is_eval
)
