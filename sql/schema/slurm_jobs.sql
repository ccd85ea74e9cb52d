-- One row per attempt that Slurm reported under a known job's id.
-- Ids are reused, and a requeue keeps its id but is submitted anew.
-- `raw_id` is the number that an array's task has besides `A_a`. `seen_at` is when Slurm last gave this state.
create table slurm_jobs (
    slurm_id varchar,
    submitted_at double,
    raw_id varchar,
    name varchar,
    is_own boolean,
    state varchar,
    exit_code varchar,
    started_at double,
    ended_at double,
    gpus double,
    work_dir varchar,
    stdout varchar,
    seen_at double
);
