# SPDX-License-Identifier: GPL-2.0
"""The tool, as the tests on the host run it."""
import os
import tempfile

from harness import TOP, run

NOBODY = 65534


def fbtrace(*arguments, **options):
    """Never as root: a mistake that went unnoticed would load the module on this machine."""
    with open(f"{TOP}/fbtrace", "rb") as tool, tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        os.symlink(f"/proc/self/fd/{tool.fileno()}", f"{directory}/fbtrace")
        return run(f"{directory}/fbtrace", *arguments, pass_fds=[tool.fileno()],
                   user=NOBODY if os.geteuid() == 0 else None, **options)
