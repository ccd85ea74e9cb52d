-- `distributions_of` every curve.
create or replace view distributions as from distributions_of(curves);
