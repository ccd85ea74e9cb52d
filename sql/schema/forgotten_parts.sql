-- One row per part that `runstitch forget` removed. Whatever is read from that place in its file is dropped.
create table forgotten_parts (
    part_id integer, file_id integer, generation integer, ordinal integer, kind varchar, records bigint, digest bigint
);
