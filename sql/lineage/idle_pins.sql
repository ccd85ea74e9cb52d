-- One row per root or job in the configuration that matches none. A typing error there would retire a chain.
create table idle_pins (run varchar, pin varchar);

delete from idle_pins where exists (from lineage_scope);

select true as is_needed from run_settings where len(roots) + len(jobs) > 0 limit 1;

insert into idle_pins
select run, pin
from run_settings, unnest(roots) as pins (pin)
where not exists (from stitched_jobs where names_folder(pin, root, experiment))
union all
select run, pin
from run_settings, unnest(jobs) as pins (pin)
where not exists (from stitched_jobs where names_job(pin, slurm_id, attempt, file));
