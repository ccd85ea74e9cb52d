select
    run, if(is_eval, 'eval ', '') || measure as metric, 'rollouts' as kind, '' as job, '' as counter, step,
    null::timestamp as "time", share::double as value
from rollout_steps
unpivot (share for measure in (solve_rate as 'solve rate', all_pass_share as 'all pass', all_fail_share as 'all fail'))
