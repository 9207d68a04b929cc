import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import causal

SAME_STUDY = {
    "polars": lambda f: pl.from_pandas(f),
    "lazy polars": lambda f: pl.from_pandas(f).lazy(),
    "polars categorical": lambda f: pl.from_pandas(f).cast({"region": pl.Categorical, "a": pl.Boolean}),
    "polars enum": lambda f: pl.from_pandas(f).cast({"region": pl.Enum(["west", "east", "north", "south"])}),
    "arrow": lambda f: pa.table(f),
    "arrow stream": lambda f: pa.table(f).to_reader(max_chunksize=100),
    "arrow chunks with dictionaries of their own": lambda f: pa.concat_tables(
        pa.table(part).set_column(2, "region", pa.array(list(part.region)).dictionary_encode())
        for part in (f[:2], f[2:])
    ),
    "categoricals": lambda f: f.astype({"region": "category", "a": "category"}),
    "categorical codes": lambda f: f.assign(region=pd.Categorical(f.region.map({"north": 5, "south": 1, "west": 3}))),
    "categorical fractions": lambda f: f.assign(
        region=pd.Categorical(f.region.map({"north": 0.5, "south": 1.5, "west": 1.0}))
    ),
    "intervals": lambda f: f.assign(region=pd.cut(pd.factorize(f.region)[0], 3)),
    "nullable": lambda f: f.convert_dtypes().astype({"a": "boolean"}),
    "arrow-backed": lambda f: f.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda f: f.astype(object),
    "mixed numbers": lambda f: f.assign(x=[Decimal(v) if v > 0 else v for v in f.x]),
    "mixed levels": lambda f: f.assign(region=f.region.astype(object).replace({"north": 1})),
    "sparse": lambda f: f.astype({"a": pd.SparseDtype(int, 0)}),
    "in the index": lambda f: f.set_index(["region", "a"]),
    "in the index too": lambda f: f.set_index("region", drop=False),
    "unused oddities": lambda f: f.assign(
        bag=[[1], {"k": 2}] * 300, wave=1j, thing=object(), wait=pd.Timedelta("1D"), huge=2**70, none=None
    ),
}


@pytest.mark.parametrize("form", SAME_STUDY)
def test_a_frame_as_people_have_it_gives_the_plain_frames_answer(run, frame, form):
    common = {"folds": 1, "estimators": "aiptw"}
    got, want = run(SAME_STUDY[form](frame), **common), run(frame, **common)
    assert got.estimates.estimate[0] == pytest.approx(want.estimates.estimate[0], abs=1e-8)


def test_every_kind_of_missing_value_is_a_gap(run, frame):
    odd = frame.astype({"y": object, "a": "Int64", "region": "category"})
    odd.loc[0, "y"], odd.loc[1, "y"], odd.loc[2, "y"], odd.loc[3, "a"] = None, pd.NA, np.nan, pd.NA
    odd.loc[4, "region"] = np.nan
    assert list(run(odd, missing="complete").rows.index) == list(frame.index[5:])


def test_names_need_not_be_text(run, frame):
    want = run(frame).estimates.estimate[0]
    numbered = frame.set_axis(range(6), axis="columns")
    assert run(numbered, treatment=3, outcome=4, covariates=range(3)).estimates.estimate[0] == want
    frame.columns = pd.MultiIndex.from_tuples([("x", "1"), ("x", "2"), *((name, "") for name in frame.columns[2:])])
    assert run(frame, covariates=["x_*", "region"]).estimates.estimate[0] == want


def test_no_glob_takes_an_index(run, frame):
    assert run(frame.rename_axis("person"), covariates="*").results["data"]["covariates"] == ["x", "z", "region", "w"]


def test_large_identifiers_stay_apart(run, frame):
    ids = [2**62 + i for i in range(len(frame))]
    assert [int(v) for v in run(frame.assign(who=ids), id="who").rows.who] == ids


@pytest.mark.parametrize(
    ("periods", "start"),
    [
        (
            pd.date_range("2024-03-01", periods=4, freq="MS", tz="Asia/Tokyo"),
            pd.Timestamp("2024-05-01", tz="Asia/Tokyo"),
        ),
        (pd.date_range("2024-03-01", periods=4, freq="MS"), np.datetime64("2024-05-01")),
        ([datetime.date(2024, month, 1) for month in (3, 4, 5, 6)], datetime.date(2024, 5, 1)),
        (pd.period_range("2023Q3", periods=4, freq="Q"), pd.Period("2024Q1")),
        (pd.period_range("2023-11", periods=4, freq="M"), pd.Period("2024-01")),
        (pd.CategoricalIndex([8, 9, 10, 11], ordered=True), 10),
    ],
)
def test_a_panel_in_an_index_starts_in_the_period_named(periods, start):
    index = pd.MultiIndex.from_product([range(40), periods], names=["shop", "when"])
    group, step = np.repeat(np.arange(40) % 2, 4), np.tile(np.arange(4), 40)
    noise = np.random.default_rng(1).normal(0, 0.01, 160)
    panel = pd.DataFrame({"group": group, "y": group + step + 3 * group * (step >= 2) + noise}, index=index)
    result = causal.run(panel, design="did", unit="shop", time="when", treatment="group", start=start, outcome="y")
    assert result.estimates.estimate[0] == pytest.approx(3, abs=0.02)
    assert list(result.rows.index.get_level_values("shop")) == list(range(40))


def test_what_cannot_be_read_is_named(run, frame):
    with pytest.raises(causal.InputError, match='"x"'):
        run(frame.assign(x=[[1], {"k": 2}] * 300))
    with pytest.raises(causal.InputError, match='"x"'):
        run(frame.rename(columns={"w": "x"}))
    with pytest.raises(causal.InputError, match="unknown"):
        run(frame.assign(y=frame.y.astype(object).where(frame.index != 7, "unknown")))
    with pytest.raises(causal.InputError, match="no rows"):
        run(frame.head(0))
