"""Write a study with 30 covariates, in which the effect of a on y is 1.

python bench/scale/make_data.py ROWS FILE.parquet
"""

import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

GROUP = 500_000


def draw(random: np.random.Generator, rows: int) -> pa.Table:
    x = [random.normal(size=rows) for _ in range(22)]
    x += [(random.random(rows) < share / 10).astype(np.float64) for share in range(1, 9)]
    odds = np.exp(0.5 * x[0] - 0.4 * x[1] * x[22] + 0.3 * np.sin(2 * x[2]) + 0.4 * x[25] - 0.3)
    a = random.random(rows) < odds / (1 + odds)
    y = a + x[0] + 0.5 * x[1] * x[3] + np.sin(2 * x[2]) + x[25] - x[29] * x[5] + random.normal(size=rows)
    return pa.table({f"x{j + 1:02}": column for j, column in enumerate(x)} | {"a": a, "y": y})


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    rows, random = int(sys.argv[1]), np.random.default_rng(1)
    with pq.ParquetWriter(sys.argv[2], draw(random, 1).schema, use_dictionary=False) as writer:
        for start in range(0, rows, GROUP):
            writer.write_table(draw(random, min(GROUP, rows - start)))


if __name__ == "__main__":
    main()
