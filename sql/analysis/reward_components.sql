-- `reward_components_of` every curve.
create or replace view reward_components as from reward_components_of(curves);
