"""Build hook: writes into the site's sources the charts' specs, and Vega as one script."""

import subprocess
import sys
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class VegaBundleHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, object]) -> None:
        # Only `charts` is imported: the package's own dependencies are not installed yet.
        build_specs = (
            "import sys, types; package = sys.modules['runstitch'] = types.ModuleType('runstitch');"
            "package.__path__ = ['agent/runstitch']; from runstitch import charts; charts.built()"
        )
        subprocess.run([sys.executable, "-B", "-c", build_specs], cwd=self.root, check=True)
        # A child process, because vl-convert aborts the interpreter under `ulimit -v`.
        script = Path(self.root, "agent", "runstitch", "render", "bundle.py")
        done = subprocess.run([sys.executable, "-P", script], capture_output=True, text=True, check=False)
        if done.returncode:
            self.app.display_warning(
                f"Could not bundle Vega (status {done.returncode}; is `ulimit -v` set?), "
                f"so pages will load it from a CDN.\n{done.stderr[-500:]}"
            )
