-- The readable name of a metric that is one part of the reward; null for any other metric.
-- Parts are TRL's `rewards/<function>[/mean]`, whatever lies under `components/`, and, where
-- `is_call_field`, the fields of a `[step N] r0=...` line other than its totals.
create or replace macro component_name(metric, is_call_field) as (
    with named as (
        select coalesce(
            nullif(regexp_extract(metric, '^(?:train/)?rewards/([^/]+)(?:/mean)?$', 1), ''),
            nullif(regexp_extract(metric, '^(?:breakdown|reward)[/_]components/([^/]+)$', 1), ''),
            case
                when is_call_field and not regexp_matches(metric, '/|^(r0|r_lt|(longterm_)?reward)( |$)')
                    then metric
            end
        ) as part
    )
    select trim(replace(regexp_replace(part, '^reward_|(_reward)?_(func|fn)$|_reward$', '', 'g'), '_', ' '))
    from named
    -- Preference trainers log these under `rewards/` too, but they do not add up to a reward.
    where part not in ('chosen', 'rejected', 'accuracies', 'margins')
);
