-- Whether a build could need enough memory to be worth limiting.
select (select count(*) from parts) > 500 or (select coalesce(sum(row_count), 0) from segment_contents) > 500000;
