-- One row per run. The columns from `slurm_id` on are of its newest job under Slurm, to tell a successor by.
create table run_outcomes (
    run varchar,
    is_complete boolean,
    is_training boolean,
    is_hidden boolean,
    final_state varchar,
    gpu_hours double,
    digest ubigint,
    last_activity double,
    slurm_id varchar,
    slurm_name varchar,
    is_generic boolean,
    work_dir varchar,
    root varchar,
    file varchar
);

delete from run_outcomes where run in (select run from reshaped_runs);

insert into run_outcomes by name
with summed_up as (
    select
        run,
        bool_or(run_kind is distinct from 'other') as is_training,
        -- Successors start even after success. The run stays complete unless one of them trains.
        coalesce(bool_or(logged_ending = 'completed') filter (is_since_tip), false) as is_complete,
        -- A script that catches its time limit also exits with 0.
        coalesce(bool_or(last_step + step_interval < total_steps) filter (is_tip), false) as is_short,
        arg_max({'ending': ending, 'is_crash': is_crash}, position) filter (is_since_tip) as newest,
        nullif(sum(gpu_hours), 0) as gpu_hours,
        bit_xor(hash(job, ending, evidence, cause, node, slurm_state, gpu_hours)) as digest,
        max(last_activity) as last_activity,
        arg_max(struct_pack(slurm_id, slurm_name, is_generic, work_dir, root, file), position)
            filter (slurm_id is not null) as submitted
    from settled_jobs
    group by run
)

select
    * exclude (is_hidden, is_short, newest, submitted),
    case
        when is_complete or (newest.ending = 'completed' and not is_short) then 'completed'
        when newest.is_crash then 'failed'
        else 'stopped'
    end as final_state,
    coalesce(is_hidden, false) as is_hidden,
    submitted.*
from summed_up
left join (select run, arg_max(hidden, priority) as is_hidden from run_entries group by run) using (run);
