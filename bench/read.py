"""Time causal's readers against pyarrow on the same files.

    python bench/read.py FOLDER [--rows 1000000] [--threads 2] [--repeats 5]

Run it from the repository's root. The files are written to FOLDER once. Each
read is a fresh process, and the best of the repeats is kept. Neither side's
time includes starting the process or importing.
"""

import argparse
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

WRITE = """
import sys, numpy as np, pyarrow as pa, pyarrow.csv, pyarrow.parquet as pq
folder, rows = sys.argv[1], int(sys.argv[2])
random = np.random.default_rng(1)
columns = {f"x{j}": random.normal(size=rows) for j in range(18)}
columns |= {f"b{j}": random.integers(2, size=rows) for j in range(8)}
columns |= {f"n{j}": random.poisson(20, size=rows) for j in range(5)}
columns["region"] = pa.array(["north", "south", "east", "west"]).take(random.integers(4, size=rows))
table = pa.table(columns)
pq.write_table(table, f"{folder}/table.parquet")
pa.csv.write_csv(table, f"{folder}/table.csv")
wide = pa.table({f"x{j}": random.normal(size=rows // 10) for j in range(1000)})
pq.write_table(wide, f"{folder}/wide.parquet")
pq.write_table(wide.select(sys.argv[3:]), f"{folder}/narrow.parquet")
"""

PEER = """
import sys, time, pyarrow as pa, pyarrow.csv, pyarrow.parquet as pq
pa.set_cpu_count(int(sys.argv[1]))
path, columns = sys.argv[2], sys.argv[3:] or None
start, cpu = time.perf_counter(), time.process_time()
pa.csv.read_csv(path) if path.endswith(".csv") else pq.ParquetFile(path).read(columns)
print(time.perf_counter() - start, time.process_time() - cpu)
"""

FIVE = ["x0", "x250", "x500", "x750", "x999"]
CASES = [("table.parquet", []), ("table.csv", []), ("wide.parquet", FIVE), ("narrow.parquet", [])]


@dataclass
class Cost:
    seconds: float
    cpu: float
    megabytes: float


def measure(command: list[str]) -> Cost:
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        times = [float(word) for word in process.stdout.read().split()]
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    cpu = times[1] if len(times) > 1 else usage.ru_utime + usage.ru_stime
    return Cost(times[0], cpu, usage.ru_maxrss / 1024)


def best(costs: list[Cost]) -> Cost:
    return Cost(min(c.seconds for c in costs), min(c.cpu for c in costs), min(c.megabytes for c in costs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--threads", default="2")
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()

    folder = args.folder.resolve() / str(args.rows)
    if not (folder / "narrow.parquet").exists():
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run([sys.executable, "-c", WRITE, str(folder), str(args.rows), *FIVE], check=True)
    binary = str(folder / "readtime")
    subprocess.run(["go", "build", "-o", binary, "./internal/dev/readtime"], check=True)

    print(f"{'':16}{'causal s':>10}{'CPU s':>8}{'peak MB':>9}{'pyarrow s':>11}{'CPU s':>8}{'peak MB':>9}{'ratio':>7}")
    for name, columns in CASES:
        arguments = [args.threads, str(folder / name), *columns]
        pairs = [
            (measure([binary, *arguments]), measure([sys.executable, "-c", PEER, *arguments]))
            for _ in range(args.repeats)
        ]
        ours, peer = best([pair[0] for pair in pairs]), best([pair[1] for pair in pairs])
        print(
            f"{name:16}{ours.seconds:10.3f}{ours.cpu:8.2f}{ours.megabytes:9.0f}"
            f"{peer.seconds:11.3f}{peer.cpu:8.2f}{peer.megabytes:9.0f}{ours.seconds / peer.seconds:7.2f}"
        )


if __name__ == "__main__":
    main()
