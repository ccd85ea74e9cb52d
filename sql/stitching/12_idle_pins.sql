-- One row per root or job in the configuration that matches none. A typing error there would retire a chain.
delete from idle_pins;

insert into idle_pins
select run, pin
from run_settings, unnest(roots) as pins (pin)
where not exists (from stitched_jobs where is_pinned_by(root, pin))
union all
select run, pin
from run_settings, unnest(jobs) as pins (pin)
where not exists (from stitched_jobs where names_job(pin, slurm_id, attempt, file));
