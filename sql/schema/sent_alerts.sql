-- One row per alert ever noticed. It `is_due` until every destination has had it; history never is.
-- `sent_to` holds digests, since a destination's URL is a secret.
create table sent_alerts (key varchar, text varchar, noted_at double, is_due boolean, sent_to varchar[]);
