-- The sentence for a wrong name. It suggests one of the `known` only if that is close.
create or replace macro no_such(noun, wanted, known) as
'There is no ' || noun || ' called ''' || wanted || '''' || coalesce(
    '; did you mean ''' || (
        select arg_min(name, (typos, len(name), name))
        from (
            select name, least(
                damerau_levenshtein(lower(wanted), lower(name)),
                damerau_levenshtein(lower(wanted), lower(split_part(name, '/', -1)))
            ) as typos
            from unnest(known) as names (name)
        )
        where typos <= len(wanted) / 4
    ) || '''?',
    '.'
);
