create or replace macro slurm_is_waiting(state) as
state in ('PENDING', 'EXPEDITING', 'REQUEUE_HOLD', 'REQUEUE_FED', 'RESV_DEL_HOLD', 'SPECIAL_EXIT');

create or replace macro slurm_is_paused(state) as state in ('SUSPENDED', 'STOPPED');

-- A job that is COMPLETING has not been given its final state yet.
create or replace macro slurm_is_running(state) as
state in ('RUNNING', 'CONFIGURING', 'COMPLETING', 'SIGNALING', 'STAGE_OUT') or slurm_is_paused(state);

create or replace macro slurm_is_open(state) as slurm_is_waiting(state) or slurm_is_running(state);

-- Slurm's word on the present is renewed every five minutes. With nobody asking, the logs take over again.
create or replace macro slurm_trusted_until(seen_at) as seen_at + 1800;

create or replace macro slurm_ending(state) as
case state
    when 'COMPLETED' then 'completed'
    when 'TIMEOUT' then 'time_limit'
    when 'DEADLINE' then 'time_limit'
    when 'PREEMPTED' then 'preempted'
    when 'REQUEUED' then 'requeued'
    when 'CANCELLED' then 'cancelled'
    when 'NODE_FAIL' then 'node_failure'
    when 'BOOT_FAIL' then 'node_failure'
    when 'OUT_OF_MEMORY' then 'oom'
end;

-- squeue leaves some of the patterns in a job's `--output` as they were given.
create or replace macro slurm_log_path(stdout, slurm_id, raw_id, job_name) as
replace(replace(replace(replace(
    stdout, '%j', raw_id), '%A', split_part(slurm_id, '_', 1)), '%a', split_part(slurm_id, '_', 2)), '%x', job_name
);
