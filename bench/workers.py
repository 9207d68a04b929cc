#!/usr/bin/env python3
"""Time one study in one local thread, on one one-thread worker, and on two.

The study is 100 boosted fits: an effect, two placebos and four leave-group-out
refits. DATA is a file that bench/speed/make_data.py wrote. The script
starts its own Temporal server on the loopback address, and so needs `temporal`
on the PATH. Each run begins with an empty cache in a local folder.
"""

import argparse
import contextlib
import json
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

COVARIATES = [f"x{j:02d}" for j in range(1, 31)]
SPANS = (0, 5), (5, 10), (10, 20), (20, 30)
BOOST = {"kind": "boost", "rounds": 100, "leaves": 31, "rate": 0.1, "bins": 255, "min_leaf": 20, "early_stop": False}
STUDY = {
    "treatment": "a",
    "outcome": "y",
    "covariates": COVARIATES,
    "estimators": ["aiptw"],
    "learners": BOOST,
    "crossfit": {"fold_column": "fold"},
    "placebo": {"outcomes": ["y_placebo"], "permutations": 1},
    "sensitivity": {"groups": {f"x{i + 1:02d}-x{j:02d}": COVARIATES[i:j] for i, j in SPANS}},
}


@contextlib.contextmanager
def serving(command: list[str], log: Path, ready: str) -> Iterator[None]:
    """Keep a program running, from when its log says that it is ready."""
    with log.open("w") as sink, subprocess.Popen(command, stdout=sink, stderr=sink) as process:
        try:
            while ready not in log.read_text():
                if process.poll() is not None:
                    sys.exit(f"{command[0]} did not start:\n{log.read_text()}")
                time.sleep(0.1)
            yield
        finally:
            process.kill()


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])


def measure(binary: str, folder: Path, port: int, workers: int) -> tuple[float, int, bytes]:
    """Return a run's seconds, its fits and its results.json."""
    out = folder / f"out-{workers}"
    flags = ["--cache", str(folder / f"cache-{workers}"), "--threads", "1"]
    if workers:
        flags += ["--temporal", f"127.0.0.1:{port}", "--temporal-queue", f"bench-{workers}"]
    with contextlib.ExitStack() as running:
        for k in range(workers):
            running.enter_context(serving([binary, "worker", *flags], folder / f"worker-{k}.log", "taking fits"))
        start = time.perf_counter()
        subprocess.run([binary, "run", str(folder / "study.yaml"), "--quiet", "--out", str(out), *flags], check=True)
        seconds = time.perf_counter() - start
    return seconds, json.loads((out / "run.json").read_text())["fits_run"], (out / "results.json").read_bytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("data", type=Path)
    parser.add_argument("--no-local", action="store_true", help="skip the local run, and so the overhead")
    args = parser.parse_args()

    seconds: dict[int, float] = {}
    results: set[bytes] = set()
    port = free_port()
    server = ["temporal", "server", "start-dev", "--ip", "127.0.0.1", "--port", str(port), "--headless"]
    with tempfile.TemporaryDirectory() as name, serving(server, Path(name, "server.log"), f":{port}\n"):
        Path(name, "study.yaml").write_text(json.dumps({"data": str(args.data.resolve())} | STUDY))
        for workers in [1, 2] if args.no_local else [0, 1, 2]:
            seconds[workers], fits, result = measure(args.binary, Path(name), port, workers)
            results.add(result)
            label = ["one local thread", "one worker", "two workers"][workers]
            print(f"{label:17}{seconds[workers]:8.1f} s for {fits} fits", flush=True)
    if len(results) > 1:
        sys.exit("the runs gave different results")
    if not args.no_local:
        print(f"overhead of a fit on a worker: {(seconds[1] - seconds[0]) / fits * 1000:.0f} ms")
    print(f"speed of two workers over one: {seconds[1] / seconds[2]:.2f}")


if __name__ == "__main__":
    main()
