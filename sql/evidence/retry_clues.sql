-- One row per sign for (or, below zero, against) a job's retrying another, which retires that one.
-- Each `retry_*.sql` adds one kind. Retiring hides data, so any one sign against outweighs those for.
create or replace temp table retry_clues (job_id integer, other_id integer, strength double, reason varchar);
