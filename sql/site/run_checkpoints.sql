-- Of each run, the best checkpoint, the best that is still on disk, and the last.
select run, step, path, score, is_on_disk, is_best
from checkpoints
where run in ({runs}) and is_current
qualify is_best or step = max(step) over (partition by run) or step = arg_max(step, (score, -step)) filter (
    is_on_disk and score is not null
) over (partition by run)
order by run, score desc nulls last, step, job;
