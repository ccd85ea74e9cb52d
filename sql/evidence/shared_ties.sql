-- One row per part in scope and tie by which some part `is_seeker` of the other files of its job.
create or replace temp table shared_ties as
select
    tie, part_ties.kind as tie_kind, is_offer, part_id,
    case part_ties.kind
        when 'folder' then (not is_log or (is_generic and slurm_id is null)) and records > 0
        when 'name' then not is_log
        when 'stem' then split is not null
        else true
    end as is_seeker,
    hash(twin_key) as twin_key
from part_ties
join scoped_parts using (part_id)
where declared.run is null and part_ties.kind <> 'kin';
