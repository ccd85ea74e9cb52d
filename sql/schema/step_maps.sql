-- A record that was logged without a step is stored with its number, n. One row per stretch of a lot's lines whose
-- steps are `base + stride * n`. No stretch crosses a `block` of 64 numbers, which keeps the join to points narrow.
create table step_maps (
    lot integer, block bigint, from_line bigint, to_line bigint, base bigint, stride bigint, step_source varchar
);
