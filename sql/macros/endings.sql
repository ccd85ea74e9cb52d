-- Slurm's FAILED gives no cause, so the ending stays `unknown`, but it is a crash all the same.
create or replace macro is_crash(ending, slurm_state) as
coalesce(
    ending in ('oom', 'nccl', 'traceback', 'node_failure') or (ending = 'unknown' and slurm_state = 'FAILED'), false
);

create or replace macro cause_of_old(ending, evidence) as
case ending
    when 'oom' then
        case when regexp_matches(evidence, 'CUDA|cuda|HIP|[NX]PU|RESOURCE_EX') then 'gpu_memory' else 'host_memory' end
    when 'nccl' then case when regexp_matches(evidence, 'timeout|stuck') then 'hang' else 'network' end
end;
