-- One row per file ever looked into, or member of an archive (which has no `real_path`).
-- `origin` is the other output folder that it was copied from. What `reread_at` brought to light is no news.
-- `bookmark` names its cursor, and says enough to do without it: see `ingest/bookmarks.py`.
-- Times in stored tables are epoch seconds.
create table files (
    file_id integer,
    path varchar,
    real_path varchar,
    size bigint,
    mtime_ns bigint,
    inode ubigint,
    kind varchar,
    passed_over varchar,
    problem varchar,
    needs_retry boolean,
    is_finished boolean,
    read_with bigint,
    grew_at double,
    reread_at double,
    origin varchar,
    root varchar,
    bookmark bigint[]
);
