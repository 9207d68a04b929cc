"""Time a study from a pandas frame against the same study from a Parquet file.

    python bench/frames.py [--rows 1000000] [--repeats 5]

It needs the Python package. The frame's time includes reading the results' rows
back, and the file's is the command's alone. The runs alternate, and the medians
are printed.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import causal


def simulate(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(1)
    frame = pd.DataFrame({f"x{j}": random.normal(size=rows) for j in range(28)})
    frame["x_region"] = pd.Series(random.choice(["north", "south", "east", "west"], rows), dtype=object)
    frame["x_plan"] = pd.Categorical(random.choice(["free", "team", "firm"], rows))
    frame["a"] = random.random(rows) < 1 / (1 + np.exp(-frame.x0 / 2))
    frame["y"] = frame.a + frame.x0 + random.normal(size=rows)
    return frame


def cost(work: Callable[[], object]) -> tuple[float, float]:
    """Return the elapsed seconds, and the CPU seconds of this process and its children."""
    start, cpu = time.perf_counter(), sum(os.times()[:4])
    work()
    return time.perf_counter() - start, sum(os.times()[:4]) - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    frame = simulate(options.rows)
    keys: dict[str, Any] = {"treatment": "a", "outcome": "y", "covariates": "x*", "learners": "mean"}
    keys |= {"placebo": False, "sensitivity": False}
    with tempfile.TemporaryDirectory() as folder:
        frame.to_parquet(Path(folder, "data.parquet"))
        flags = [f"--set={key}={value}" for key, value in keys.items()]
        command = [str(Path(sys.executable).with_name("causal")), "run", "data.parquet", "--no-cache", *flags]
        ways: dict[str, Callable[[], object]] = {
            "Parquet file": lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True),
            "pandas frame": lambda: causal.run(frame, no_cache=True, quiet=True, **keys).rows,
        }
        runs = [{name: cost(way) for name, way in ways.items()} for _ in range(options.repeats)]
    for name in ways:
        seconds, cpu = (statistics.median(run[name][k] for run in runs) for k in range(2))
        print(f"{name}: {seconds:.2f} seconds, {cpu:.2f} CPU seconds")


if __name__ == "__main__":
    main()
