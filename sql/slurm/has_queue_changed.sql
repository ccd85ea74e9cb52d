select 1
from slurm_successors as new
full join queued_runs as old using (run)
where new.run is null or old.run is null or old.seen_at < new.seen_at - 300
limit 1;
