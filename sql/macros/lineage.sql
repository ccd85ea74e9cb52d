-- Words that the lineage models share. They are not published.

-- Open ends of step ranges; far enough inside BIGINT to add to.
create or replace temp macro no_floor() as -(1::bigint << 60);
create or replace temp macro no_ceiling() as (1::bigint << 60);

-- The strength that the clues for a link must add up to.
create or replace temp macro enough() as 10;

create or replace temp macro without_counter(name) as regexp_replace(name, '_\d+$', '');

-- `gpt_again` may be named after `gpt`. A longer word, or one with a number, more likely names a change.
create or replace temp macro without_last_word(folder) as regexp_replace(folder, '[-_.][A-Za-z]{1,5}$', '');

-- The last names in a checkpoint's path that are not in the job's own. One may be the folder of the job that saved it.
create or replace temp macro folders_named_by(resume_folder, experiment) as
[
    name for name in regexp_extract_all(coalesce(resume_folder, ''), '[^/]+')[-4:]
    if not contains(experiment || '/', '/' || name || '/')
];

-- `dapo_8` is a relaunch of the job named `dapo`. `dapo_seed_8` is no relaunch of `dapo_seed`.
create or replace temp macro is_relaunch_of(folder, job_name) as
folder = job_name
or (
    without_counter(folder) = job_name
    and not regexp_matches(job_name, '(?i)(^|[^a-z])(seed|fold|trial|replica|version)s?$')
);

-- A relaunch keeps its checkpoints under its own root, which does not make them unrelated.
-- The name is swapped for a mark, since a pattern that differs from row to row is compiled for each.
create or replace temp macro without_relaunch(folder, job_name) as
replace(
    regexp_replace(replace(folder, '/' || coalesce(job_name, '/'), chr(1)), '(\x01(_\d+)?)+/', '/*/', 'g'),
    chr(1), '/' || coalesce(job_name, '/')
);

-- `a/seed_1/fold2` gives `seed_1/fold2`.
create or replace temp macro seeds_and_folds(path) as
array_to_string(regexp_extract_all(path, '(?i)(?:^|[^a-z])((?:seed|fold)[-_=]?\d+)', 1), '/');

create or replace temp macro is_related_folder(a, b) as
starts_with(a, b) or starts_with(b, a)
or (a[1] <> '/' and contains(b, '/' || a))
or (b[1] <> '/' and contains(a, '/' || b));

-- Not knowing where a job keeps its checkpoints separates nothing.
create or replace temp macro are_unrelated(these, those) as
len(these) > 0 and len(those) > 0
and len([a for a in these if len([b for b in those if is_related_folder(a, b)]) > 0]) = 0;

-- A relative path means the same only to jobs of one experiment.
create or replace temp macro absolute(folder, experiment) as
case when folder[1] = '/' then folder else experiment || '/' || folder end;

create or replace temp macro folders_down_to(path) as
[array_to_string(string_split(path, '/')[:depth], '/') for depth in generate_series(1, len(string_split(path, '/')))];

-- Nodes' clocks differ, so a job that resumes may seem to start a little before the last one ends.
create or replace temp macro trained_at_once(earlier, later) as
coalesce(
    earlier.trained_from < later.trained_until
    and earlier.trained_until - later.trained_from
    > if(later.is_fresh, 0, least(600, (earlier.trained_until - earlier.trained_from) / 20)),
    false
);

-- How much of a clear gain the later job starts with: 0 if it starts afresh, 1 if it goes on from the earlier's end.
create or replace temp macro progress_kept(earlier, later) as
case
    when earlier.gauge = later.gauge and abs(earlier.closing - earlier.opening) > 4 * earlier.noise
        -- A few records show no gain, and a job that logs less often has learned more by its first.
        and (earlier.last_step - earlier.first_step) / earlier.stride >= 7 and later.stride <= 1.5 * earlier.stride
        then (later.opening - earlier.opening) / (earlier.closing - earlier.opening)
end;

-- The share of two ranges that lies in both, from 0 to 1.
create or replace temp macro overlap(from_a, to_a, from_b, to_b) as
if(
    from_a is null or from_b is null,
    0,
    greatest(least(to_a, to_b)::double - greatest(from_a, from_b) + 1, 0)
    / greatest(greatest(to_a, to_b)::double - least(from_a, from_b) + 1, 1)
);

-- The keys that both maps have, with different values.
create or replace temp macro differing(these, those) as
[key for key in map_keys(these) if these[key] <> those[key]];

-- A launch script's banner is read only at the top of a log, so a later attempt in it shows fewer settings.
create or replace temp macro repeats_settings(job, earlier) as
job.file_id = earlier.file_id
and list_has_all(string_split(earlier.hyperparameters, ','), string_split(job.hyperparameters, ','));

-- The share of their metrics that the job with fewer has in common with the other.
create or replace temp macro common_keys(a, b) as
len(list_intersect(a.metrics, b.metrics)) / greatest(least(len(a.metrics), len(b.metrics)), 1);

-- The host counts epochs, and the part counts the steps within them.
create or replace temp macro counts_finer(part, host) as
host.step_source = 'epoch' and list_contains(part.metrics, 'epoch') and part.last_step > 2 * host.last_step;

-- Zero-pads numbers, so that `part_10` sorts after `part_9`.
create or replace temp macro natural_order(text) as
regexp_replace(regexp_replace(text, '(\d+)', '0000000000\1', 'g'), '0*(\d{11})', '\1', 'g');

-- The configuration names a root or file by the end of its path, which may hold wildcards.
create or replace temp macro is_pinned_by(path, pin) as
ends_with('/' || path, '/' || trim(pin, '/'))
or base_name(path) glob pin
or (contains(pin, '/') and '/' || path glob '*/' || trim(pin, '/'));

create or replace temp macro names_folder(pin, root, experiment) as
is_pinned_by(root, pin) or is_pinned_by(experiment, pin);

create or replace temp macro names_job(pin, slurm_id, attempt, file) as
coalesce(pin in (slurm_id, slurm_id || '#' || attempt), false)
or is_pinned_by(file, pin) or (contains(pin, '#') and is_pinned_by(file || '#' || attempt, pin));

create or replace temp macro patterned_name(folder, pattern) as
coalesce(
    nullif(regexp_extract(base_name(folder), pattern, 1), ''),
    nullif(regexp_extract(base_name(folder), pattern), ''),
    nullif(regexp_extract(folder, pattern, 1), '')
);

-- Schedules such as the learning rate agree between unrelated runs. These metrics do not.
create or replace temp macro tells_runs_apart(metric) as
regexp_matches(metric, '(?i)loss|rew|return|score|acc|norm|entropy|^(train|val)$');

-- Downloads and tokenisers count their work too.
create or replace temp macro is_tally(metric) as
regexp_full_match(
    metric,
    '(?i)((tok(ens)?|docs|documents|files|rows|shards|bytes|disk|written|processed|skipped|total|elapsed|eta)[_/ ]?)+'
);

create or replace temp macro is_rounded(short, exact) as
short in (
    round(exact, 1), round(exact, 2), round(exact, 3), round(exact, 4), round(exact, 5), round(exact, 6),
    printf('%.3g', exact)::double
);

-- Equal, but for how a console or a float32 rounds.
create or replace temp macro agrees(a, b) as
a = b
or abs(a - b) <= 5.1e-4 * least(abs(a), abs(b))
or is_rounded(a, b) or is_rounded(b, a);

-- Adds `position` within `circle`, by the best sign of order that all its trained jobs have: a log that has
-- just been created must not change the sign. `is_ordered` is false where only mtimes or names were left.
create or replace temp macro order_of(unordered) as table
with signs as (
    select
        *,
        bool_and(started_at is not null or not is_trained) over circles as have_times,
        bool_and(slurm_numbers[1] is not null or not is_trained) over circles
        and min(origin) over circles = max(origin) over circles as have_ids
    from query_table(unordered)
    window circles as (partition by circle)
),

untimed as (
    select
        *,
        row_number() over so_far as untimed_position,
        if(have_times, coalesce(started_at, max(started_at) over so_far, 0), null) as order_time
    from signs
    window so_far as (
        partition by circle
        order by if(have_ids, slurm_numbers, null), launch_numbers, order_mtime, natural_order(path), attempt
        rows unbounded preceding
    )
)

select
    * exclude (have_times, have_ids, untimed_position, order_time),
    row_number() over (partition by circle order by order_time, untimed_position) as position,
    have_times or have_ids as is_ordered
from untimed;
