"""After an upgrade, logs are read again. What the new readers find in old lines is history."""

from runstitch.config.operations import NotifySettings
from runstitch.config.schema import Config
from runstitch.daemon.follow_up import follow_up
from runstitch.formats.console import ConsoleReader
from runstitch.ingest import cursor, log_files
from runstitch.pipeline.pipeline import open_pipeline
from runstitch.pipeline.scanning import scan_once
from support.daemons import steps

CONFIG = Config(notify=NotifySettings(command=("sh", "-c", "cat >> sent")))


def test_only_what_was_logged_since_the_upgrade_is_sent(project, monkeypatch):
    def scan():
        with open_pipeline(project.out, [str(project.logs)], CONFIG, False) as pipeline:
            scan_once(pipeline)
            follow_up(pipeline, project.folder)

    def misread(reader, data):
        return feed(reader, data.replace(b"nan", b"0.5"))

    feed = ConsoleReader.feed
    for run in ("quiet", "growing"):
        project.log(run, steps(1, 3) + steps(4, 4, "nan") + steps(5, 6))
    project.log("failing", steps(1, 6))
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(ConsoleReader, "feed", misread)
        earlier_release.setattr(log_files, "PARSER_VERSION", cursor.PARSER_VERSION + 1)
        scan()
    assert project.rows("from alerts") == []
    project.log("growing", steps(7, 8))
    project.log("failing", steps(7, 7, "nan"))

    scan()

    assert len(project.rows("from alerts where kind = 'non_finite'")) == 3
    [sent] = (project.folder / "sent").read_text().splitlines()
    assert sent.startswith("failing: non_finite at step 7")
