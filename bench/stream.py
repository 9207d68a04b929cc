#!/usr/bin/env python3
"""Measure a streamed study: its memory and time as the rows grow, or two workers against one.

    bench/stream.py growth BINARY [--rows 10000000 100000000]
    bench/stream.py workers BINARY [--rows 12000000]

The data has 10 covariates, and the effect of a on y is 1. It is written to a folder of Parquet files under TMPDIR,
and deleted after. 100,000,000 rows need 12 GB there, with the run's own files. `workers` starts its own Temporal
server on the loopback address, and so needs `temporal` on the PATH. Each exits 1 if a target is missed.
"""

import argparse
import contextlib
import filecmp
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from workers import free_port, serving

PART = 500_000
STUDY = ["--treatment", "a", "--outcome", "y", "--covariates", "x*"]
# Workers are timed on the streaming stages alone, so the fits and the checks are cut short.
QUICK = ["--set", "crossfit.train_rows=20000", "--set", "placebo=false", "--set", "sensitivity=false"]


def draw(random: np.random.Generator, rows: int) -> pa.Table:
    x = [*random.standard_normal((7, rows), dtype=np.float32)]
    flags = [random.random(rows, dtype=np.float32) < share for share in (0.2, 0.4, 0.6)]
    odds = np.exp(0.5 * x[0] - 0.4 * x[1] * flags[0] + 0.3 * np.sin(2 * x[2]) + 0.4 * flags[1] - 0.3)
    a = random.random(rows) < odds / (1 + odds)
    y = a + x[0] + 0.5 * x[1] * x[3] + np.sin(2 * x[2]) + flags[1] - flags[2] * x[5] + random.standard_normal(rows)
    return pa.table({f"x{j + 1:02}": c for j, c in enumerate([*x, *flags])} | {"a": a, "y": y.astype(np.float32)})


def write(folder: Path, rows: int) -> Path:
    folder.mkdir()
    for k, start in enumerate(range(0, rows, PART)):
        part = draw(np.random.default_rng([1, k]), min(PART, rows - start))
        pq.write_table(part, folder / f"part-{k}.parquet", use_dictionary=False, compression="none")
    return folder


@dataclass
class Run:
    seconds: float
    cpu: float
    peak: float  # MiB
    stages: dict[str, float]  # seconds


def run(command: list[str]) -> Run:
    """Run a study, and time its stages by its log."""
    stages: dict[str, float] = {}
    stage, start = "starting", time.perf_counter()
    last = start
    with subprocess.Popen([*command, "--log-format", "json"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as p:
        for line in p.stderr or []:
            event, now = json.loads(line), time.perf_counter()
            stages[stage] = stages.get(stage, 0) + now - last
            stage, last = event.get("stage", stage), now
            if event.get("event") in ("warning", "error"):
                print(line.decode(), file=sys.stderr)
        _, status, usage = os.wait4(p.pid, 0)
    stages[stage] = stages.get(stage, 0) + time.perf_counter() - last
    if status != 0:
        sys.exit(f"this failed: {' '.join(command)}")
    return Run(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**10, stages)


def judge(what: str, value: float, low: float = 0, high: float = float("inf")) -> bool:
    met = low <= value <= high
    print(f"{what}: {value:.2f} (target {low:g} to {high:g}): {'met' if met else 'MISSED'}")
    return met


def growth(binary: str, sizes: list[int]) -> list[bool]:
    print(f"{'rows':>12}{'seconds':>9}{'CPU s':>8}{'peak MiB':>10}{'predicted':>11}  estimate (95% interval)")
    runs, predicted = [], []
    for rows in sizes:
        with tempfile.TemporaryDirectory() as name:
            study = [str(write(Path(name, "data"), rows)), *STUDY, "--threads", "2"]
            plan = json.loads(subprocess.check_output([binary, "plan", *study, "--json"]))
            r = run([binary, "run", *study, "--no-cache", "--out", f"{name}/out"])
            e = json.loads(Path(name, "out/results.json").read_text())["estimates"][0]
        runs.append(r)
        predicted.append(plan["peak_memory"] / 2**20)
        print(f"{rows:12,}{r.seconds:9.0f}{r.cpu:8.0f}{r.peak:10.0f}{predicted[-1]:11.0f}", end="  ")
        print(f"{e['estimate']:.4f} ({e['ci_low']:.4f} to {e['ci_high']:.4f})")
        print(" " * 13 + ", ".join(f"{stage} {seconds:.0f} s" for stage, seconds in r.stages.items()), flush=True)
    first, last = runs[0], runs[-1]
    return [
        judge("the last peak, in GiB", last.peak / 2**10, high=4),
        judge("peak, last over first", last.peak / first.peak, high=1.2),
        judge("seconds, last over first", last.seconds / first.seconds, high=1.1 * sizes[-1] / sizes[0]),
        *(judge("predicted over measured", p / r.peak, 0.7, 1.3) for p, r in zip(predicted, runs, strict=True)),
    ]


def workers(binary: str, rows: int) -> list[bool]:
    port, seconds = free_port(), {}
    server = ["temporal", "server", "start-dev", "--ip", "127.0.0.1", "--port", str(port), "--headless"]
    with tempfile.TemporaryDirectory() as name, serving(server, Path(name, "server.log"), f":{port}\n"):
        data = write(Path(name, "data"), rows)
        for count in (1, 2):
            out = Path(name, f"out-{count}")
            flags = ["--cache", f"{name}/cache-{count}", "--temporal", f"127.0.0.1:{port}"]
            flags += ["--temporal-queue", f"bench-{count}"]
            with contextlib.ExitStack() as running:
                for k in range(count):
                    command = [binary, "worker", *flags, "--threads", "1"]
                    running.enter_context(serving(command, Path(name, f"worker-{k}.log"), "taking fits"))
                r = run([binary, "run", str(data), *STUDY, *QUICK, "--out", str(out), *flags])
            seconds[count] = r.stages["streaming"] + r.stages["streaming again"]
            print(f"{count} worker(s): streaming {seconds[count]:.1f} s, of {r.seconds:.1f} s in all", flush=True)
        files = ["results.json", "rows.parquet"]
        same = filecmp.cmpfiles(f"{name}/out-1", f"{name}/out-2", files, shallow=False)[0] == files
    print("the same bytes" if same else "DIFFERENT bytes")
    return [same, judge("speed of two workers over one", seconds[1] / seconds[2], low=1.7)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["growth", "workers"])
    parser.add_argument("binary")
    parser.add_argument("--rows", type=int, nargs="+")
    args = parser.parse_args()
    if args.what == "growth":
        met = growth(args.binary, args.rows or [10_000_000, 100_000_000])
    else:
        met = workers(args.binary, (args.rows or [12_000_000])[0])
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
