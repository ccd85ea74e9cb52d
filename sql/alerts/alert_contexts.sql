-- One row per alert that comes from values: the most notable things that happened at the same time.
create table alert_contexts (run varchar, key varchar, onset bigint, context varchar, is_final boolean);

delete from alert_contexts
where exists (from unexplained_steps as due where due.run = alert_contexts.run and coalesce(due.step = onset, true));

insert into alert_contexts by name
with notable as (
    select "key", alerts.run, topic, text, score, place
    from value_alerts as alerts
    join around_steps(unexplained_steps, changed_points) as around on around.run = alerts.run and at_step = onset
    where subject <> metric and place <= if(topic = 'metric', 3, 2) - (topic = 'log')::int
)

select
    run, "key", onset,
    (
        select ' At the same time: ' || string_agg(left(text, 250), ' ' order by topic = 'log', topic, place)
        from notable
        where notable.run = alerts.run and notable."key" = alerts."key"
    ) as context,
    examined.last_step > onset + 12 * step_interval as is_final
from value_alerts as alerts
semi join unexplained_steps as due on due.run = alerts.run and due.step = onset
join examined_runs as examined using (run)
join (select run, step_interval from changed_jobs where is_tip) using (run);
