-- One row per lot whose saves, up to `through_step`, were looked for on disk: the `steps` that were there.
create table checkpoint_sightings (lot integer, through_step bigint, steps bigint[]);
