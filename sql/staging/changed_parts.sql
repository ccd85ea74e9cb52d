-- What ingest has written since the last build. A part's points before `from_step` are as they were; with no
-- `from_step` any of them may have changed. `store/changes.py` fills it.
create or replace temp table changed_parts (id integer, from_step bigint);
