-- One row per job and evaluation at a step that its run saved.
create table checkpoint_scores (run varchar, job varchar, step bigint, score double);

delete from checkpoint_scores
where exists (from runs_to_examine where runs_to_examine.run = checkpoint_scores.run and step >= settled_before);

select true as is_needed from watched_points where role = 'eval_score' limit 1;

insert into checkpoint_scores
select run, job, step, value
from watched_points
join runs_to_examine using (run)
semi join (select run, step from saved_checkpoints join changed_jobs using (job)) using (run, step)
where role = 'eval_score' and isfinite(value) and step >= settled_before;
