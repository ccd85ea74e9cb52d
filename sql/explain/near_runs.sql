-- One row per run that was weighed against the run $1 and stays apart, nearest first, with what parts them.
with weighed as (
    select
        if(own.run = $1, other.run, own.run) as run, links.job, links.other, relation, sum(strength) as strength,
        arg_min(reason, strength) filter (strength < 0) as objection
    from links
    join jobs as own on own.job = links.job
    join jobs as other on other.job = links.other
    where $1 in (own.run, other.run) and own.run <> other.run and not is_followed
        and (relation = 'retries' or own.parent is null)
    group by all
    union all
    -- Lineage does not compare folders that share nothing but their project.
    select if(own.run = $1, other.run, own.run), own.job, other.job, 'continues', -100, 'only their steps meet'
    from stitched_jobs as own
    join stitched_jobs as other using (project)
    where $1 in (own.run, other.run) and own.run <> other.run and own.parent is null and own.doubt is not null
        and own.first_step - other.last_step between 0 and own.step_interval and other.first_step < own.first_step
)

select run, job, other, relation, objection
from weighed
qualify row_number() over (partition by run order by relation, strength desc, job) = 1
order by relation, strength desc, run
limit 3
