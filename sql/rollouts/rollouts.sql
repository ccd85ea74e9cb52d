-- One row per rollout. The transcript stays in its file, at `line` and `offset`.
create or replace view rollouts as
select run, step, task, reward, solved, file, is_eval, "group", stop_reason, turns, retired, line, "offset"
from stored_rollouts
join rollout_lots using (lot);
