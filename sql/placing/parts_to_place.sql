-- One row per part that has no place yet, and then also per copy in an archive, which a new log may move.
with listed as (
    select
        part_id, path, origin, parts.kind, declared,
        declared is not null or regexp_matches(path, '\.(tar\.gz|tgz)/') as is_copy,
        part_places.root
    from parts
    join files using (file_id)
    left join part_places using (part_id)
)

from listed where root is null or (is_copy and exists (from listed where root is null));
