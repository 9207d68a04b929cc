"""Time causal against R's did on one simulated staggered panel.

Both are whole processes on one thread that read the same CSV file: 10 periods,
4 cohorts and 3 covariates. It exits 1 if their answers differ.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

STUDY = """\
data: panel.csv
design: did
unit: clinic
time: year
first_treated: adopted
outcome: visits
covariates: [doctors, catchment, urban]
estimators: [aiptw]
learners: linear
crossfit: {folds: %d}
propensity: {clip: 0, normalize: true}
placebo: false
"""
ONE_THREAD = dict.fromkeys(["GOMAXPROCS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")


@dataclass
class Run:
    seconds: float
    megabytes: float
    estimate: float
    std_error: float


def measure(command: list[str], folder: Path) -> Run:
    """Run a command that prints its answer as JSON, and take its CPU time and peak memory."""
    output = folder / "answer.json"
    with output.open("w") as stdout:
        child = subprocess.Popen(command, cwd=folder, stdout=stdout, env=os.environ | ONE_THREAD)
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    answer = json.loads(output.read_text())
    if "estimates" in answer:
        answer = answer["estimates"][0]
    megabytes = usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))
    return Run(usage.ru_utime + usage.ru_stime, megabytes, answer["estimate"], answer["std_error"])


def summarise(name: str, runs: list[Run]) -> Run:
    """Print and return the median of several runs."""
    run = Run(
        statistics.median(r.seconds for r in runs),
        statistics.median(r.megabytes for r in runs),
        runs[0].estimate,
        runs[0].std_error,
    )
    print(f"{name:16}{run.seconds:7.2f} CPU s{run.megabytes:7.0f} MB", end="")
    print(f"  effect {run.estimate:.8f} ({run.std_error:.8f})")
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the causal binary")
    parser.add_argument("--rscript", default="Rscript", help="an Rscript that has did")
    parser.add_argument("--units", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    binary, script = str(args.binary.resolve()), str(Path(__file__).resolve().with_name("peer.R"))
    causal = [binary, "run", "--json", "--quiet", "--no-cache", "--threads", "1"]
    commands = {
        "causal": [*causal, "1.yaml"],
        "causal, 5 folds": [*causal, "5.yaml"],
        "R did": [args.rscript, script, "panel.csv"],
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        simulate = [binary, "simulate", "rollout", "--rows", str(args.units), "--out", "panel.csv"]
        subprocess.run(simulate, cwd=folder, check=True, capture_output=True)
        for folds in (1, 5):
            (folder / f"{folds}.yaml").write_text(STUDY % folds)
        rounds = [{k: measure(c, folder) for k, c in commands.items()} for _ in range(args.runs)]
    ours, crossfitted, peer = (summarise(k, [r[k] for r in rounds]) for k in commands)
    for label, run in (("in sample, as the peer fits", ours), ("cross-fitted", crossfitted)):
        speed, memory = peer.seconds / run.seconds, run.megabytes / peer.megabytes
        print(f"{label}: {speed:.1f} times as fast, in {memory:.0%} of the memory")
    pairs = ((ours.estimate, peer.estimate), (ours.std_error, peer.std_error))
    if not all(math.isclose(a, b, rel_tol=1e-6) for a, b in pairs):
        sys.exit("the answers differ")


if __name__ == "__main__":
    main()
