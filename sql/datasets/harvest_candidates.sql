-- One row per conversation that passes the user's filter, without its text.
create table candidates as
select position, fingerprint, solve, solve_length, length, task, source, stop_reason, n_tokens
from spooled
where passes;
