-- One Slurm job may write several logs. If it runs several trainings, they are alike and have different names.
insert into file_clues (part_id, host_id, strength, reason)
select part.part_id, host.part_id, 20 + step_overlap, 'it has the same Slurm id'
from file_pairs
where
    coalesce(part.slurm_id, part.tracker_slurm_id) = coalesce(host.slurm_id, host.tracker_slurm_id)
    and part.origin = host.origin
    and not are_alike
    and (part.slurm_id is null or is_within(part.place, host.place) or is_within(host.place, part.place))
    and (
        part.is_generic or host.is_generic or part.job_name = host.job_name
        or part.declared is not null or host.declared is not null or part.file_records = 0
    );
