-- One row per job that resumed a checkpoint of another `family`, and so can be carried on under that name.
select true as is_needed from ordered_jobs having min(family) < max(family) limit 1;

create or replace temp table heirs as
select distinct heir.job_id as heir_id, owner.family
from (select job_id, family, resume_step, unnest(sought_places) as place from ordered_jobs) as heir
join (select family, saved_steps, unnest(own_places) as place from ordered_jobs) as owner using (place)
where heir.family <> owner.family and list_contains(owner.saved_steps, heir.resume_step);
