import json

# Whether a run counts as unfinished yet goes by when its logs were copied here.
TIMELESS = "(from alerts where kind <> 'unfinished')"


def test_campaign_endings_states_and_alerts(workspace, shared):
    expected = json.loads((shared / "campaign" / "expected.json").read_text())
    workspace.scan(shared / "campaign")

    assert dict(workspace.rows("select slurm_id, ending from jobs")) == expected["endings"]
    assert workspace.rows("select job from jobs where evidence is null") == []
    assert workspace.column("select state from runs order by run") == [
        "completed",
        *["stopped"] * 4,
        "failed",
    ]
    assert workspace.rows(f"select run, kind, count(*) from {TIMELESS} group by all order by all") == [
        ("dapo-d1", "job_failed", 1),
        ("dapo-d4", "job_failed", 1),
        ("dapo-d5", "crash_loop", 1),
        ("dapo-d5", "job_failed", 6),
    ]


def test_real_logs_end_as_their_manifest_says_and_only_the_broken_raise_alerts(workspace, shared):
    manifest = json.loads((shared / "logs" / "manifest.json").read_text())
    workspace.scan(shared / "logs")

    for entry in manifest:
        # A log with no ending is open for a while after it was copied here.
        endings = workspace.column(
            "select distinct coalesce(ending, 'unknown') from jobs where list_contains(files, ?)",
            str(shared / "logs" / entry["file"]),
        )
        assert endings == [entry["ending"]], entry["file"]
    assert workspace.rows(f"select run, kind from {TIMELESS} order by run") == [
        ("hf-trainer", "job_failed"),
        ("lightning-diverged", "non_finite"),
        ("torchtitan-nccl", "job_failed"),
        ("verl-ray-death", "job_failed"),
    ]
