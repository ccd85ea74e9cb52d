select file, line, message from problems order by all;
