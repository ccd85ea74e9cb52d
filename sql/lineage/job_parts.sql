-- One row per part and job: the steps of the part that are that job's. A job is known by its leading part.
create or replace temp table job_parts as
from hosted_parts
union all by name
select
    part_id, part_id as job_id, no_floor() as from_step, no_ceiling() as to_step, '/' || chart_line as series,
    false as is_side_file
from scoped_parts
anti join hosted_parts using (part_id);
