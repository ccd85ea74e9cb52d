-- One row per `job` and earlier `other` that start from the same state: namesakes with no parent, or children of
-- one parent. `chain` and `other_chain` sum up each with its descendants. The `retry_*` clues read it.
select true as is_needed
from ancestries join ordered_jobs using (job_id)
where is_trained
group by parent
having count(*) > 1
limit 1;

create or replace temp table retry_pairs as
with starters as (
    select
        job_id, parent,
        coalesce(
            -- `resume.log` and `resume2.log` start from one state even if the log that made it is gone.
            parent::varchar, if(says_resume and not is_fresh, kin || '/' || kin_name || '@' || cut, null),
            'name' || family
        ) as start,
        row_number() over (
            partition by start
            order by
                if(are_namesakes, position, null), started_at, slurm_numbers, launch_numbers, order_mtime, path, attempt
        ) as turn
    from (
        select *, min(family) over siblings = max(family) over siblings or (parent is null and not says_resume) as are_namesakes
        from ordered_jobs
        join ancestries using (job_id)
        where is_trained and not is_exported
        window siblings as (partition by parent)
    )
),

pairs as materialized (
    select job.job_id, other.job_id as other_id, job.parent is not null as are_siblings, job.turn, other.turn as other_turn
    from starters as job
    join (select *, unnest(range(turn + 1, turn + 17)) as later from starters) as other
        on other.start = job.start and other.later = job.turn
),

chains as materialized (
    select
        head,
        bool_or(is_completed) as is_completed,
        bool_or(ending is not null) as tells_ending,
        bool_or(ending is not null or next_generation is not null) as has_ending,
        max(last_step) as last_step,
        list_distinct(flatten(list(own_folders))) as own_folders,
        list_distinct(flatten(list(folder_kin))) as folder_kin,
        min(trained_from) as trained_from,
        max(trained_until) as trained_until,
        list(struct_pack(trained_from, trained_until, is_fresh)) filter (trained_from is not null) as times,
        bool_or(is_fresh) as is_fresh
    from (
        select job_id, unnest(line) as head from ancestries where exists (from pairs)
    )
    join ordered_jobs using (job_id)
    where is_trained and head in (select job_id from pairs union select other_id from pairs)
    group by head
)

select
    job, other, chain, other_chain, are_siblings, turn, other_turn,
    -- A chain that tells no ending died if the next gets past this step. A metrics file of its own may well be a
    -- short training that finished.
    if(other.is_log or job.file_id = other.file_id, other_chain.last_step, no_ceiling()) as outgrown_after,
    -- People try settings until one runs, and a log that is appended to keeps each try.
    job.file_id = other.file_id and other_chain.last_step < chain.last_step / 10
        as was_false_start
from pairs
join ordered_jobs as job on job.job_id = pairs.job_id
join ordered_jobs as other on other.job_id = pairs.other_id
join chains as chain on chain.head = pairs.job_id
join chains as other_chain on other_chain.head = pairs.other_id;
