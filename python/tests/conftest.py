import functools

import numpy as np
import pandas as pd
import pytest

import causal


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "ignore::causal.StudyWarning")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    """Each test has an empty folder and an empty cache."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("CAUSAL_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def frame():
    """A confounded study whose effect is 2."""
    random, n = np.random.default_rng(1), 600
    x, z = random.normal(size=(2, n))
    region = random.choice(["north", "south", "west"], n)
    a = (random.random(n) < 1 / (1 + np.exp(-0.6 * x - 0.5 * (region == "west")))).astype(int)
    y = 2 * a + x + 0.5 * z + (region == "west") + random.normal(size=n)
    return pd.DataFrame({"x": x, "z": z, "region": region, "a": a, "y": y, "w": random.uniform(0.2, 5, n)})


@pytest.fixture
def keys():
    roles = {"treatment": "a", "outcome": "y", "covariates": ["x", "z", "region"]}
    return roles | {"learners": "linear", "placebo": False, "sensitivity": False, "quiet": True}


@pytest.fixture
def run(keys):
    return functools.partial(causal.run, **keys)
