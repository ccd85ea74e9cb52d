-- `value_bins_of` the values behind every curve.
create or replace view value_bins as from value_bins_of(sampled_values);
