-- One row per Parquet file of sealed rows. A dropped one is kept for a while, for readers of an older head.
-- One with a `fault` is left out of every view. `checksum` is its SHA-256.
-- One that was `replaced_by` another holds something that must leave the disk.
create table segments (
    table_name varchar,
    file varchar,
    dropped_at double,
    bytes bigint,
    checksum varchar,
    columns varchar,
    fault varchar,
    replaced_by varchar
);
