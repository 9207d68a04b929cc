"""Run a study on a pandas data frame and load its results. Needs `causal` on PATH, pandas and pyarrow."""

import json
import subprocess
import tempfile
from pathlib import Path

import pandas as pd


def run_study(frame: pd.DataFrame, study: dict[str, object], folder: Path) -> pd.DataFrame:
    """Return the estimates. The report and the other artifacts are left in folder/out."""
    frame.to_parquet(folder / "data.parquet")
    (folder / "study.json").write_text(json.dumps(study | {"data": "data.parquet"}))
    command = ["causal", "run", "study.json", "--out", "out", "--json", "--quiet"]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True)
    return pd.DataFrame(json.loads(done.stdout)["estimates"])


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run(["causal", "simulate", "training"], cwd=folder, check=True)
        study: dict[str, object] = {
            "treatment": "trained",
            "outcome": "earnings",
            "covariates": ["age", "schooling", "region", "months_jobless", "earnings_before"],
        }
        estimates = run_study(pd.read_csv(folder / "training.csv"), study, folder)
        print(estimates[["estimator", "estimate", "ci_low", "ci_high"]])
        print(pd.read_parquet(folder / "out" / "rows.parquet").head())


if __name__ == "__main__":
    main()
