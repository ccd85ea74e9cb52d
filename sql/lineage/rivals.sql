-- One row per job that has a second parent nearly as fit as the first. An ancestor is no rival: its steps are on the
-- curve either way.
select true as is_needed from parents where rank > 1 and strength >= enough() - 2 limit 1;

create or replace temp table rivals as
select parents.job_id, arg_min(names.job, parents.rank) as rival
from parents
join (from parents where rank = 1 and strength >= enough()) as chosen using (job_id)
join ancestries using (job_id)
join names on names.job_id = parents.other_id
where parents.strength >= chosen.strength - 2 and not list_contains(line, parents.other_id)
group by parents.job_id;
