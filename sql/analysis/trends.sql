-- `trends_of` every curve.
create or replace view trends as from trends_of(curves);
