"""Time causal against R's fixest on one regression with two fixed effects.

Both are whole processes that read the same CSV file, with a worker for every
10 rows, 1,000 firms, two covariates and errors by worker. causal also runs its
default checks and writes its reports. It exits 1 if their answers differ.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

STUDY = """\
data: jobs.csv
treatment: treated
outcome: y
covariates: [x1, x2]
fixed_effects: [worker, firm]
cluster: worker
"""
UNTUNED = {name: value for name, value in os.environ.items() if name not in ("GOGC", "GOMEMLIMIT")}


def measure(command: list[str], folder: Path) -> dict[str, float]:
    """Run a command that prints its answer as JSON, and take its times and peak memory."""
    output, start = folder / "answer.json", time.perf_counter()
    with output.open("w") as stdout:
        child = subprocess.Popen(command, cwd=folder, stdout=stdout, env=UNTUNED)
        _, status, usage = os.wait4(child.pid, 0)
    elapsed = time.perf_counter() - start
    if status != 0:
        sys.exit(f"{command[0]} failed")
    printed = json.loads(output.read_text())
    answer = printed.get("estimates", [printed])[0]
    return {
        "elapsed": elapsed,
        "cpu": usage.ru_utime + usage.ru_stime,
        "megabytes": usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10)),
        "estimate": answer["estimate"],
        "std_error": answer["std_error"],
    }


def summarise(name: str, runs: list[dict[str, float]]) -> dict[str, float]:
    """Print and return the medians of several runs."""
    run = {key: statistics.median(r[key] for r in runs) for key in runs[0]}
    print(f"{name:8}{run['elapsed']:7.2f} s{run['cpu']:7.2f} CPU s{run['megabytes']:7.0f} MB", end="")
    print(f"  effect {run['estimate']:.8f} ({run['std_error']:.8f})")
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the causal binary")
    parser.add_argument("--rscript", default="Rscript", help="an Rscript that has fixest and data.table")
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    here, threads = Path(__file__).resolve().parent, str(args.threads)
    causal = [str(args.binary.resolve()), "run", "study.yaml", "--json", "--quiet", "--no-cache"]
    commands = {
        "causal": [*causal, "--threads", threads],
        "fixest": [args.rscript, str(here / "peer.R"), "jobs.csv", threads],
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run([args.rscript, str(here / "make_data.R"), "jobs.csv", str(args.rows)], cwd=folder, check=True)
        (folder / "study.yaml").write_text(STUDY)
        rounds = [{k: measure(c, folder) for k, c in commands.items()} for _ in range(args.runs)]
    ours, peer = (summarise(k, [r[k] for r in rounds]) for k in commands)
    speed, thrift, memory = (peer[key] / ours[key] for key in ("elapsed", "cpu", "megabytes"))
    print(f"{speed:.2f} times as fast ({thrift:.2f} by CPU time), in {1 / memory:.0%} of the memory")
    if not all(math.isclose(ours[key], peer[key], rel_tol=1e-6) for key in ("estimate", "std_error")):
        sys.exit("the answers differ")


if __name__ == "__main__":
    main()
