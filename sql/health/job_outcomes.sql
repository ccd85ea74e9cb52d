-- One row per row of `job_endings`. Its `ending` holds from `open_until` on, which the views compare with now.
create or replace view job_outcomes as
from job_endings left join job_deadlines using (run, job);
