-- One row per part whose lineage the reshaped parts could affect, with the run that it was in and that run's
-- newest job. The lineage models see only these parts, and replace only these runs.
create or replace temp table lineage_scope as
with recursive ties as materialized (
    select part_id, tie from part_ties where tie in (select tie from part_ties where is_offer)
    union all
    select part_id, unnest(earlier_ties) from reshaped_parts
    union all
    select part_id, md5_number_lower(run) from stitched_parts where run is not null
),

-- Parts and ties take turns, so that a tie of n parts costs n rows and not n squared.
reached (part_id, tie) as (
    select part_id, null::ubigint from reshaped_parts
    union
    (
        select null, ties.tie from reached join ties using (part_id)
        union all
        select ties.part_id, null from reached join ties using (tie)
    )
),

scope as (
    select part_id, run, part_id in (select part_id from reshaped_parts) as is_reshaped, records
    from reached
    left join stitched_parts using (part_id)
    where part_id is not null
    union all by name
    -- Runs whose parts are not known, as when all is stitched anew.
    select distinct run from stitched_jobs anti join stitched_parts using (run) where exists (from reshaped_parts)
)

select * from scope left join (select run, struct_pack(file, attempt) as tip from stitched_jobs where is_tip) using (run);
