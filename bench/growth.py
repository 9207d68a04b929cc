"""Show how CPU time and peak memory grow with the job, for each design and each decision.

    python bench/growth.py BINARY [--rows N] [NAME...]

Each case is run at its usual size, of about N rows, and at ten times that, on one thread with linear learners and no
cache. A case fails if its time or memory grows more than 15 times, which allows for sorting and the processor's caches.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial

MOST_GROWTH = 15
NOISE = 0.05  # CPU seconds below which a time says little
MACHINE = "--threads 1 --no-cache --quiet --out out"
DESIGNS = "training checkout lottery fares refit rollout graph frontdoor matching heterogeneity dose"
LOG = "log.csv --action action --reward reward"
EPISODES = f"{LOG} --episode episode --step step"

# A case writes its input for a number of rows, and returns the arguments to measure.
Case = Callable[[str, int], str]


def design(command: str, name: str, binary: str, rows: int) -> str:
    simulate = [binary, "simulate", name, "--rows", str(rows), "--out", "data.parquet", "--study", "s.yaml", "--force"]
    subprocess.run(simulate, check=True, stdout=subprocess.DEVNULL)
    return f"{command} s.yaml --learners linear " + (MACHINE if command == "run" else "--threads 1")


def transitions(rows: int) -> Iterator[list[float]]:
    rng = random.Random(1)
    for row in range(rows):
        wear, age, action = rng.random(), rng.gauss(0, 1), rng.randrange(2)
        reward = age + action * (wear - 0.5) + rng.gauss(0, 1)
        yield [row // 20, row % 20, wear, int(10 * wear), age, action, 0.5, int(wear > 0.5), reward]


def logged(arguments: str, binary: str, rows: int) -> str:
    with open("log.csv", "w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["episode", "step", "wear", "grade", "age", "action", "prob", "target", "reward"])
        writer.writerows(transitions(rows))
    return f"decide {arguments}"


def apply(binary: str, rows: int) -> str:
    subprocess.run([binary, *CASES["policy"](binary, 2000).split(), "--out", "rule"], check=True, capture_output=True)
    return logged("apply rule log.csv --quiet --out out", binary, rows)


def diagram(binary: str, rows: int) -> str:
    """A decision that knows one node, which has a state for every ten rows."""
    states = [f"s{i}" for i in range(rows // 10)]
    chance = {"states": states, "table": [f"1/{len(states)}"] * len(states)}
    utility = {"given": ["c", "d"], "table": [[i % 3, 1] for i in range(len(states))]}
    decision = {"options": ["no", "yes"], "knows": ["c"]}
    with open("d.yaml", "w") as file:
        json.dump({"chance": {"c": chance}, "decisions": {"d": decision}, "utilities": {"u": utility}}, file)
    return "decide diagram d.yaml --quiet --out out"


def test_and_roll(binary: str, rows: int) -> str:
    return f"decide test-and-roll --population {100 * rows} --mean 0.05 --prior-sd 0.005 --quiet --out out"


FITTING = f"--learners linear {MACHINE}"
CASES: dict[str, Case] = {
    **{name: partial(design, "run", name) for name in DESIGNS.split()},
    **{f"plan-{name}": partial(design, "plan", name) for name in DESIGNS.split()},
    "test-and-roll": test_and_roll,
    "allocate": partial(logged, "allocate log.csv --action action --reward reward --quiet --out out"),
    "evaluate": partial(
        logged, f"evaluate {LOG} --logged-prob prob --target-action target --covariates wear,age {FITTING}"
    ),
    "policy": partial(logged, f"policy log.csv --treatment action --outcome reward --covariates wear,age {FITTING}"),
    "apply": apply,
    "mdp": partial(logged, f"mdp {EPISODES} --state grade --quiet --out out"),
    "lstd": partial(logged, f"lstd {EPISODES} --state wear,age --quiet --out out"),
    "fitted-q": partial(logged, f"fitted-q {EPISODES} --state wear,age --iterations 5 {FITTING}"),
    "diagram": diagram,
}


def measure(binary: str, case: Case, rows: int) -> tuple[float, float]:
    """Return the CPU seconds and the peak MiB."""
    with tempfile.TemporaryDirectory() as folder, open(os.path.join(folder, "errors"), "w+") as errors:
        os.chdir(folder)
        command = [binary, *case(binary, rows).split()]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors) as process:
            _, status, usage = os.wait4(process.pid, 0)
        os.chdir(tempfile.gettempdir())
        if status != 0:
            errors.seek(0)
            sys.exit(f"this failed: {' '.join(command)}\n{errors.read()}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=os.path.abspath)
    parser.add_argument("names", nargs="*", default=list(CASES))
    parser.add_argument("--rows", type=int, default=10_000)
    options = parser.parse_intermixed_args()
    print(f"{'':20}{'CPU s':>8}{'at 10x':>8}{'growth':>8}{'MiB':>8}{'at 10x':>8}{'growth':>8}")
    failed = []
    for name in options.names:
        seconds, peak = measure(options.binary, CASES[name], options.rows)
        more_seconds, more_peak = measure(options.binary, CASES[name], 10 * options.rows)
        slower, larger = more_seconds / max(seconds, NOISE), more_peak / peak
        times = f"{seconds:8.2f}{more_seconds:8.2f}{slower:8.1f}"
        print(f"{name:20}{times}{peak:8.0f}{more_peak:8.0f}{larger:8.1f}", flush=True)
        if max(slower, larger) > MOST_GROWTH:
            failed.append(name)
    if failed:
        sys.exit(f"these grow faster than the job: {', '.join(failed)}")


if __name__ == "__main__":
    main()
