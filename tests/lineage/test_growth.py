"""A step that only extends a job skips the lineage steps. Doing them anyway must change nothing."""

from runstitch.store.store import Store
from support.logs import TIME_LIMIT, resumed, saved, step_line, steps

TABLES = ("stitched_jobs", "spans", "job_lots")
OPENING = {
    "a/logs/a_1.out": steps(1, 30, 1, minute=0),
    "a/logs/a_2.out": "Total training steps: 60\n"
    + resumed(20)
    + steps(21, 40, 2, minute=40)
    + saved(40, "/c"),
    "a/logs/a_2.err": "a warning\n" * 20,
    "b/logs/b_3.out": steps(1, 20, 3, minute=0),
    "b/logs/b_4.out": steps(1, 20, 4, minute=30),
}
NEWS = [
    ("a/logs/a_2.out", steps(41, 42, 2, minute=60) + saved(42, "/c"), True),
    ("a/logs/a_2.err", "another warning\n", True),
    ("b/logs/b_3.out", steps(21, 21, 3, minute=35), False),  # now at once with the next
    ("a/logs/a_2.out", step_line(42, 62, reward=2.5), False),
    ("a/logs/a_2.out", steps(43, 44, 2, minute=63), True),
    ("a/logs/a_2.out", steps(45, 60, 2, minute=65), False),  # reaches its total
    ("b/logs/b_4.out", TIME_LIMIT, False),
]


def test_the_short_cut_is_taken_for_growth_alone_and_ends_as_the_long_way(workspace, monkeypatch):
    monkeypatch.setattr(Store, "release_memory", lambda _: None)
    for name, text in OPENING.items():
        workspace.write(name, text)
    workspace.scan()

    for name, text, is_growth in NEWS:
        workspace.append(name, text)
        found = [workspace.scan().rows(f"from {TABLES[0]} order by all")]
        found += [workspace.rows(f"from {table} order by all") for table in TABLES[1:]]
        assert (not workspace.store.connection.execute("from lineage_scope").fetchall()) == is_growth, text

        workspace.store.needs_full_stitch = True
        workspace.scan()
        assert found == [workspace.rows(f"from {table} order by all") for table in TABLES], text
