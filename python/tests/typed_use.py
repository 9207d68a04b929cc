"""Checked by mypy, and never run. An ignore that is not needed is an error too."""

from typing import Any, assert_type

import pandas as pd
import polars as pl

import causal


class Model:
    def fit(self, X: pd.DataFrame, y: Any, sample_weight: Any = None) -> "Model":
        return self


def use(frame: pd.DataFrame, other: pl.DataFrame) -> None:
    result = causal.run(frame, treatment="a", outcome=["y"], covariates=frame.columns, crossfit={"folds": 3})
    assert_type(result.estimates, pd.DataFrame)
    causal.run(other, learners={"outcome": {"kind": "stack", "members": ["lasso", Model()]}, "treatment": Model()})
    causal.run("study.yaml", data=other.lazy(), derive={"gain": "y - x"}, placebo=False, threads=2)
    causal.compare(result, "last-week").save("comparison")
    causal.decide.apply(causal.decide.policy(frame, cost=2.5), other, id="who")

    causal.run(frame, treatmnt="a")  # type: ignore[call-arg]
    causal.run(frame, estimand="average")  # type: ignore[arg-type]
    causal.run(frame, crossfit={"folds": "three"})  # type: ignore[arg-type]
    causal.decide.test_and_roll(population="many")  # type: ignore[arg-type]
