-- `distributions_of` the values behind every curve.
create or replace view distributions as from distributions_of(sampled_values);
