-- The 97.5% point of Student's t, for any `df` from 1 up: a fit in 1/df that is within 0.002%.
create or replace macro t_975(df) as
1.959964 * exp(((((0.102309 / df - 0.320486) / df + 0.170211) / df + 0.706875) / df + 1.210265) / df);
