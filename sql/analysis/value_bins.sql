-- `value_bins_of` every curve.
create or replace view value_bins as from value_bins_of(curves);
