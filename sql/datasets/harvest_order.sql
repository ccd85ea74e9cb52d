-- The kept rows, shuffled by their content so that the order of the input files does not matter.
select position, task
from selected
order by md5($seed || '/' || fingerprint);
