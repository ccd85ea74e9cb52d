-- One row per job: its parent, and its `line` of ancestors from the oldest to itself.
create or replace temp table ancestries as
with recursive children as materialized (
    select job_id, other_id as parent from parents where rank = 1 and strength >= enough()
),

-- Each round doubles how far back a line reaches, so a chain of 1,000 jobs takes ten.
lines (job_id, line, above) using key (job_id) as (
    select job_id, [job_id], parent from ordered_jobs left join children using (job_id)
    union all
    select lines.job_id, earlier.line || lines.line, earlier.above
    from lines
    join recurring.lines as earlier on earlier.job_id = lines.above
)

select job_id, line[-2] as parent, line from lines;
