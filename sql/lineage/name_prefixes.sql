-- A label that several folders use takes as many of the folders above it as it needs to be unique.
select true as is_needed from wanted_names group by purpose, label having min(scope) < max(scope) limit 1;

update wanted_names
set name = prefix || wanted_names.label
from (
    with places as (
        select purpose, label, unnest(list(distinct scope)) as scope
        from wanted_names
        where not is_copy
        group by purpose, label
        having min(scope) < max(scope)
    ),

    tails as (
        select
            *, path_tail(scope, depth) as tail,
            count(*) over (partition by purpose, label, depth, tail) = 1 as is_unique
        from (select *, unnest(range(len(string_split(scope, '/')) + 1)) as depth from places)
    )

    select purpose, label, scope, coalesce(arg_min(tail, depth) filter (is_unique), scope || '/') as prefix
    from tails
    group by purpose, label, scope
) as prefixes
where
    wanted_names.purpose = prefixes.purpose and wanted_names.label = prefixes.label
    and wanted_names.scope = prefixes.scope and not is_copy;
