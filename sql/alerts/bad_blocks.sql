-- One row per block in which a series turns bad, and stays so in the next. In `level_blocks`, higher is worse.
create or replace temp table bad_blocks as
with judged as (
    select
        run, role, source, metric, sign, size, spacing, place, first_step, step, seen_at, settled_before,
        level, lasting,
        (6 + 15 / least(place, 20)) * noise as doubt,
        case
            when role = 'reward' and best is not null
                and lasting - best > greatest(0.5 * abs(best), 0.5 * (worst - best))
                and lasting - best > greatest(doubt, 5.5 * wander, 4 * sqrt(variance_after / size))
                then {'kind': 'reward_collapse', 'reference': best}
            when role = 'entropy' and initial < 0 and lasting <= 0
                and (lasting > 0.08 * initial or lasting > 0.15 * greatest(usual, 2 * initial))
                then {'kind': 'entropy_collapse', 'reference': least(usual, initial)}
            when role = 'no_signal' and lasting >= 0.9
                and (size = 16 and lasting >= 0.97 or lasting - usual > doubt or best >= 0.97)
                then {'kind': 'no_learning_signal', 'reference': least(usual, 0.6)}
            when role = 'sampler_mismatch' and best > 0 and lasting > greatest(5 * best, 0.002, best + doubt)
                then {'kind': 'sampler_mismatch', 'reference': best}
            when role = 'truncation' and lasting > greatest(2 * best, best + 0.2, best + doubt)
                then {'kind': 'truncation', 'reference': best}
            -- Logs give times to the second.
            when role = 'step_time' and lasting > greatest(1.5 * lately, lately + doubt, lately + 2 / spacing)
                then {'kind': 'slowdown', 'reference': lately}
        end as finding
    from level_blocks
    where seen_at is not null and place >= 3
)

select * exclude (finding), unnest(finding)
from judged
qualify finding is not null
    and finding.kind is distinct from lag(finding.kind) over (partition by run, source, size order by place);
