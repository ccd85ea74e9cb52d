-- One row per row of `curves`, smoothed both ways at the configured defaults.
create or replace view smoothed as
select
    smooth.*,
    case when isfinite(value) then avg(value) over (
        partition by run, metric, stretch, isfinite(value) order by step rows mean_window - 1 preceding
    ) end as mean
from ema((select ema_weight from settings)) as smooth, settings;
