create or replace macro as_timestamp(epoch_seconds) as make_timestamp(try_cast(epoch_seconds * 1e6 as bigint));

-- Only the daemon sets `clock_lag`, after the node's clock has jumped forward.
create or replace macro epoch_now() as epoch_ms(now()) / 1000 - coalesce(getvariable('clock_lag')::double, 0);
