import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression

import causal


@pytest.fixture
def varied(frame):
    """The effect is 2 + 2z."""
    return frame.assign(y=frame.y + 2 * frame.a * frame.z)


@pytest.mark.parametrize("learners", ["linear", {"outcome": LinearRegression(), "treatment": "linear"}])
def test_new_rows_get_their_effects_under_their_own_labels(run, varied, learners):
    result = run(varied, heterogeneity=True, learners=learners)
    new = pd.DataFrame({"x": 0.0, "z": [-1.0, 0, 1], "region": pd.Categorical(["west"] * 3)}, index=list("cab"))
    effects = result.predict(new)
    assert list(effects.index) == list("cab")
    np.testing.assert_allclose(effects.effect, [0, 2, 4], atol=0.4)
    alone = result.predict(pl.DataFrame({"region": ["west"], "z": [1], "x": [0]}))
    assert list(alone.effect) == [effects.effect["b"]]

    with pytest.warns(causal.StudyWarning, match="level not seen"):
        assert list(result.predict(new.assign(region=["west", "east", "west"])).unfamiliar) == [0, 1, 0]
    with pytest.raises(causal.InputError, match='the data frame: the model needs "z"'):
        result.predict(new.drop(columns="z"))
    with pytest.raises(causal.InputError, match="to_csv"):
        result.predict(new, out="effects.csv")


def test_a_run_without_heterogeneity_cannot_predict(run, frame):
    with pytest.raises(causal.InputError, match="heterogeneity"):
        run(frame).predict(frame)
