-- Takes the news in, and lists the runs that it bears on.
delete from slurm_jobs using slurm_news
where slurm_jobs.slurm_id = slurm_news.slurm_id and slurm_jobs.submitted_at = slurm_news.submitted_at;

insert into slurm_jobs by name from slurm_news;

create or replace temp table changed_runs as
select distinct run
from stitched_jobs
where slurm_id in (select unnest([slurm_id, raw_id, split_part(slurm_id, '+', 1)]) from slurm_news);

create or replace temp table reshaped_runs as from changed_runs;

-- No value has changed.
create or replace temp table unexplained_steps (run varchar, step bigint);
