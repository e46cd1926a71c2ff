"""Installs a browser for the tests, unless there is a Chromium on PATH."""

import os
import shutil
import subprocess
import sys

from tests.browser.harness import chromium_on_path


def succeeds(*command):
    return subprocess.run(command, check=False).returncode == 0


def from_the_system_packages():
    """In a container there is often no way to Playwright's downloads, nor its libraries."""
    return (
        shutil.which("apt-get")
        and os.geteuid() == 0
        and succeeds("apt-get", "update", "-qq")
        and succeeds("apt-get", "install", "-y", "-qq", "chromium")
        and chromium_on_path()
    )


if __name__ == "__main__" and not (
    chromium_on_path()
    or from_the_system_packages()
    or succeeds(sys.executable, "-m", "playwright", "install", "chromium")
):
    sys.exit("No browser could be installed. Put Chromium or Chrome on PATH and try again.")
