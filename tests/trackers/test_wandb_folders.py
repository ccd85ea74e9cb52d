from support import logs

CONFIG = """wandb_version: 1

lr:
  desc: null
  value: 0.001
optim:
  value:
    betas: [0.9, 0.95]
api_key:
  value: abcdefgh12345678
_wandb:
  value:
    cli_version: 0.16.3
"""


def test_folders_that_have_lost_their_wandb_files_still_give_settings_and_ids(workspace):
    for folder, text in (
        ("run-20260301_100000-aaa", logs.steps(1, 8, 1)),
        ("run-20260301_110000-bbb", logs.steps(1, 8, 2)),
        ("run-20260302_100000-aaa", logs.steps(6, 12, 3)),
        ("latest-run", logs.steps(6, 12, 3)),
    ):
        workspace.write(f"arm/wandb/{folder}/files/output.log", text)
        workspace.write(f"arm/wandb/{folder}/files/config.yaml", CONFIG)
        workspace.write(f"arm/wandb/{folder}/logs/debug.log", logs.steps(1, 3, 9))
    workspace.write("arm/wandb/run-20260303_100000-ccc/files/config.yaml", "lr: [")
    workspace.scan()

    assert sorted(workspace.curves().values()) == [[(1, 1, 5), (3, 6, 12)], [(2, 1, 8)]]
    assert workspace.rows("select distinct key, value from params order by all") == [
        ("api_key", "***"),
        ("lr", "0.001"),
        ("optim.betas", "0.9, 0.95"),
        ("tracker.run_id", "aaa"),
        ("tracker.run_id", "bbb"),
    ]
    assert workspace.column("select message from problems") == [
        "Not read: it is not a configuration as W&B writes it."
    ]


def test_a_console_that_is_redrawn_in_place_stays_one_job_and_is_not_read_again(workspace):
    name, lots = "arm/wandb/run-20260301_100000-aaa/files/output.log", set()
    for last in (100, 110):
        workspace.write(name, logs.steps(1, last, 1) + f"{last}/200 [00:{last}<00:10]\n")
        assert workspace.scan(is_live=True).curves() == {"arm": [(1, 1, last)]}
        lots |= set(workspace.column("select lot from lots where not is_provisional"))
    assert len(lots) == 1

    workspace.write(name, "redrawn\n" + logs.steps(1, 120, 1))
    assert workspace.scan().curves() == {"arm": [(1, 1, 120)]}
    assert workspace.column("select count(*) from points") == [120]
