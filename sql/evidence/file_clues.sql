-- One row per sign that a part is of the same job as its `host`. Each `file_*.sql` adds one kind.
-- With `from_step`, the sign holds from there on: a file may outlive a job.
-- With `series`, the part's metrics are no repeats of the host's, even under the same names.
create or replace temp table file_clues (
    part_id integer, host_id integer, strength double, reason varchar, from_step bigint, series varchar
);
