-- A seeded sample of each named split, as large as its quota, shuffled together.
-- With no seed the hashes are null, which leaves the first rows in the order of the input.
with quotas as (
    select unnest($splits) as split, unnest($quotas) as quota
),
drawn as (
    select position, fingerprint
    from assigned
    join quotas using (split)
    qualify row_number() over (partition by split order by md5($seed || '/' || fingerprint), position) <= quota
)
select position
from drawn
order by md5(fingerprint || '/' || $seed), position;
