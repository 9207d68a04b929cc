"""Compare the peak memory that `causal plan` predicts with what `causal run` takes.

    python bench/memory.py BINARY STUDY.yaml... [-- FLAG...]

Each study is planned and then run, with no cache and with any flags after --.
The same lines give the time and memory of large runs.
"""

import json
import os
import subprocess
import sys
import tempfile
import time


def measure(binary: str, study: str, flags: list[str]) -> str:
    planned = subprocess.run([binary, "plan", study, "--json", *flags], stdout=subprocess.PIPE, check=True)
    plan = json.loads(planned.stdout)
    with tempfile.TemporaryDirectory() as out:
        start = time.monotonic()
        command = [binary, "run", study, "--no-cache", "--quiet", "--out", out, *flags]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"this failed: {' '.join(command)}")
    predicted, peak = plan["peak_memory"] / 2**20, usage.ru_maxrss / 2**10
    return (
        f"{os.path.basename(study):28}{plan['data']['rows_read']:12,}{time.monotonic() - start:9.1f}"
        f"{usage.ru_utime + usage.ru_stime:9.1f}{peak:10.0f}{predicted:11.0f}{predicted / peak - 1:+8.0%}"
    )


def main() -> None:
    arguments = [*sys.argv[1:], "--"]
    end = arguments.index("--")
    if end < 2:
        sys.exit(__doc__)
    print(f"{'':28}{'rows':>12}{'seconds':>9}{'CPU s':>9}{'peak MiB':>10}{'predicted':>11}{'error':>8}")
    for study in arguments[1:end]:
        print(measure(arguments[0], study, arguments[end + 1 : -1]), flush=True)


if __name__ == "__main__":
    main()
