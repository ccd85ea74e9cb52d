create or replace macro renamed(original, renames) as
case when renames is null then original else coalesce(renames[original], original) end;
