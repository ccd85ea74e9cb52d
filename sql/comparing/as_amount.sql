-- A place on an axis of `compare_at`, in words.
create or replace macro as_amount(x, axis) as
case axis
    when 'step' then format('step {:,}', x::bigint)
    when 'tokens' then format('{:,} tokens', x::bigint)
    else format('{:,.2f} ', x::double) || replace(axis, 'gpu_', 'GPU-')
end;
