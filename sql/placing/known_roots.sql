-- One row per root in which a log was found on disk.
select distinct root from files where kind = 'console' and real_path is not null order by root;
