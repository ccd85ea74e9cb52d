-- One row per run, metric and step of the run's current series. `store/derived.py` makes `derived_from`.
create or replace view curves as
from logged_curves
union all
from derived_from(logged_curves);
