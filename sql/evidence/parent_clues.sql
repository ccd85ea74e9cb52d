-- One row per sign for (or, below zero, against) a job's carrying another on. Each `parent_*.sql` adds one kind.
create or replace temp table parent_clues (job_id integer, other_id integer, strength double, reason varchar);
