#!/usr/bin/env python3
"""Compare the error of row effects with that of grf's causal_forest, both at their defaults.

Needs pyarrow, and R with grf. Each world in worlds/ is a structural model, so each row's true effect is known.
"""

import argparse
import hashlib
import math
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path

import pyarrow.parquet

HERE = Path(__file__).parent


def run(*command: str | Path | int) -> float:
    """Run a command, and return its CPU seconds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([str(part) for part in command], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def column(path: Path, name: str) -> list[float]:
    return [float(value) for value in pyarrow.parquet.read_table(path)[name].to_pylist()]


def squared_error(got: list[float], want: list[float]) -> float:
    return statistics.fmean((a - b) ** 2 for a, b in zip(got, want, strict=True))


def trial(options: argparse.Namespace, world: Path, seed: int, folder: Path) -> tuple[float, float, float, float]:
    """Return our mean squared error and grf's, then our CPU seconds and grf's."""
    data, truth = folder / "data.csv", folder / "truth.parquet"
    draw = ("--rows", options.rows, "--seed", seed)
    run(options.binary, "simulate", world, *draw, "--out", data, "--counterfactuals", truth)
    our_time = run(
        *(options.binary, "run", data, "--treatment", "a", "--outcome", "y", "--covariates", "x*"),
        *("--set", "heterogeneity=true", "--set", "placebo=false", "--set", "sensitivity=false"),
        *("--threads", 1, "--no-cache", "--quiet", "--out", folder / "run"),
    )
    theirs = (options.keep or folder) / f"{hashlib.sha256(data.read_bytes()).hexdigest()}.txt"
    their_time = math.nan if theirs.exists() else run(options.rscript, HERE / "causal_forest.R", data, theirs)
    want = column(truth, "true_effect")
    ours = squared_error(column(folder / "run" / "rows.parquet", "effect"), want)
    return ours, squared_error([float(line) for line in theirs.read_text().split()], want), our_time, their_time


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep grf's answers for the next run")
    options = parser.parse_args()
    print("| world | RMSE | grf's RMSE | ratio | CPU time, as a ratio |\n|---|--:|--:|--:|--:|")
    ratios = []
    for world in sorted((HERE / "worlds").glob("*.txt")):
        trials = []
        for seed in range(1, options.draws + 1):
            with tempfile.TemporaryDirectory() as folder:
                trials.append(trial(options, world, seed, Path(folder)))
        ours, theirs, our_time, their_time = (statistics.fmean(values) for values in zip(*trials, strict=True))
        ratios.append(math.sqrt(ours / theirs))
        print(
            f"| {world.stem} | {ours**0.5:.3f} | {theirs**0.5:.3f} | {ratios[-1]:.2f} | {our_time / their_time:.2f} |",
            flush=True,
        )
    overall = statistics.geometric_mean(ratios)
    print(f"| geometric mean | | | {overall:.2f} | |")
    return 0 if overall <= 1 else 1


if __name__ == "__main__":
    raise SystemExit(main())
