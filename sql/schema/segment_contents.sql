-- One row per segment and lot in it, or per log file in a segment of cursors. It tells what a segment holds without
-- opening it. `lowest` and `highest` are steps for points, and lots for cursors.
create table segment_contents (file varchar, id integer, row_count bigint, lowest bigint, highest bigint);
