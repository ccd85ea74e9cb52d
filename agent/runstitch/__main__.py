"""Where the command starts, before anything heavy is imported."""

import sys

from runstitch import heap


def start(command: list[str] = sys.argv) -> None:
    """`command` is how this process was started, if it is the `runstitch` command itself."""
    if command and sys.argv[1:2] == ["watch"]:
        heap.restart_with_caches(command)
    from runstitch.cli import main

    main()


if __name__ == "__main__":
    # Another program may run this module through `runpy`.
    start([sys.executable, *sys.orig_argv[1:]] if "runstitch" in sys.orig_argv else [])
