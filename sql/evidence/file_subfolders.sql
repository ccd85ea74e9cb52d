-- TensorBoard's `add_scalars("loss", {"train": ...})` writes each line to a folder `loss_train` or `loss/train`.
insert into file_clues (part_id, host_id, strength, reason, series)
with below as (
    select
        part, host,
        folder_name(part.path)[len(folder_name(host.path)) + 2:] as subfolder,
        replace(part.metrics[1], '/', '_') as tag
    from file_pairs
    where
        len(part.metrics) = 1 and part.opened_at >= host.opened_at - 5
        and starts_with(folder_name(part.path), folder_name(host.path) || '/')
)

select
    part.part_id, host.part_id, 30 + 1 / (6 + part.opened_at - host.opened_at),
    'it holds one line of a chart', '/' || subfolder[len(tag) + 2:]
from below
where starts_with(replace(subfolder, '/', '_'), tag || '_');
