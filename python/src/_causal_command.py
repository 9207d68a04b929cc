"""The `causal` command that pip installs. It stands outside the package, so that it starts without importing pandas."""

import os
import subprocess
import sys

PROGRAM = os.path.join(os.path.dirname(__file__), "causal", "bin", "causal.exe" if os.name == "nt" else "causal")


def main() -> None:
    command = [PROGRAM, *sys.argv[1:]]
    if os.name == "nt":  # There, exec returns to the shell before the program ends.
        sys.exit(subprocess.call(command))
    os.execv(PROGRAM, command)
