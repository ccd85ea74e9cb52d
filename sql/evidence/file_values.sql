-- Files of one job say the same thing at the same steps.
insert into file_clues (part_id, host_id, strength, reason, from_step)
with agreeing as (
    select
        *,
        -- A job's last steps differ from the file's if the next job redid them.
        from_step < max(from_step) over (partition by part.part_id) as is_redone
    from file_pairs
    -- Only event files are sure to keep their times in one zone.
    where agrees_from_start
        and coalesce(seconds_apart < if(part.opened_at + host.opened_at is null, 15 * 3600, 120), true)
)

select
    part.part_id,
    host.part_id,
    -- Arms with one seed agree on their first steps; the one that goes on agreeing wrote the file.
    20 + agrees_to_end::int + agreeing_steps / 16 + step_overlap + time_overlap,
    'their values agree from step ' || from_step,
    from_step
from agreeing
where
    (agrees_to_end or (is_redone and not part.is_log and (agreeing_steps >= 3 or part.place = host.place)))
    -- Two files of one kind may be a rerun, or a resume that redid its steps exactly.
    and (
        not are_alike
        or (part.is_log and part.is_generic and part.slurm_id is null and host.slurm_id is not null)
        or (part.experiment = host.experiment and coalesce(
            seconds_apart < if(time_overlap > 0, 120, 0),
            part.first_step = host.first_step and (not part.is_log or part.is_generic or host.is_generic)
        ))
    );
