-- One row per lot that counts. A stored row carries a lot, and is withdrawn by removing that from here, also if it
-- is sealed. A provisional lot holds what a file's unfinished end says, until the file grows.
create table lots (lot integer, part_id integer, is_provisional boolean);
