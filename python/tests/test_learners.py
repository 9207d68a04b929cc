import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor, StackingClassifier, StackingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, SplineTransformer, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeRegressor

import causal


def logistic():
    return LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)


def linear():
    return {"regressor": LinearRegression(), "classifier": logistic()}


def by_name(*numbers, **options):
    return make_column_transformer((OneHotEncoder(drop="first"), ["region"]), (StandardScaler(), [*numbers]), **options)


def assert_same(got, want):
    np.testing.assert_allclose(got, want, rtol=0, atol=1e-6, equal_nan=False)


class Spy(RegressorMixin, BaseEstimator):
    seen = []

    def fit(self, X, y, sample_weight=None):
        self.seen.append((X, y, sample_weight))
        self.mean_ = y.mean()
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_)


@pytest.fixture
def spy():
    Spy.seen.clear()
    return Spy()


@pytest.mark.parametrize(
    "more",
    [
        {},
        {"weights": "w", "estimand": "att"},
        {"cluster": "village", "by": "region", "crossfit": {"repeats": 2, "folds": 2}},
        {"covariates": ["x", "gappy", "patchy"]},
        {"outcome": ["y", "high"]},
        {"treatment": "region", "control": "north", "covariates": ["x", "z"]},
        {"treatment": "z", "covariates": ["x", "region"]},
        {"covariates": [], "estimators": "aiptw"},
        {"design": "iv", "instrument": "nudge"},
        {"design": "did", "outcome_before": "w"},
        {"design": "mediation", "mediator": "high", "folds": 2},
    ],
    ids=str,
)
def test_scikit_learns_linear_models_give_the_estimates_of_linear(run, frame, more):
    random = np.random.default_rng(2)
    gone = random.random(len(frame)) < 0.2
    frame = frame.assign(
        village=frame.index // 6,
        gappy=frame.z.mask(gone),
        patchy=frame.region.mask(gone[::-1]),
        high=frame.y + random.normal(size=len(frame)) > 1,
        nudge=frame.a ^ gone,
    )
    got, want = run(frame, learners=linear(), **more).estimates, run(frame, **more).estimates
    assert_same(got.estimate, want.estimate)
    assert_same(got.std_error[0], want.std_error[0])


def test_placebos_and_austen_refits_go_through_a_pipeline_that_names_its_columns(run, frame):
    learners = {
        "outcome": make_pipeline(by_name("x", "z"), LinearRegression()),
        "treatment": make_pipeline(by_name("x", "z"), logistic()),
    }
    attacks = {"placebo": {"outcomes": ["z"]}, "sensitivity": True, "weights": "w", "folds": 2}
    got, want = run(frame, learners=learners, **attacks), run(frame, **attacks)
    assert len(got.table("placebos")) == 2
    assert_same(got.table("placebos").estimate, want.table("placebos").estimate)
    points = [pd.DataFrame(r.results["sensitivity"][0]["austen"]["groups"])[["alpha", "r2"]] for r in (got, want)]
    assert len(points[0]) == 3
    assert_same(*points)


def test_an_estimator_learns_from_the_other_folds_with_their_weights(run, frame, spy):
    frame["fold"] = frame.index % 3
    rows = run(frame, learners={"outcome": spy}, weights="w", crossfit={"fold_column": "fold"}).rows
    assert len(spy.seen) == 6 and not hasattr(spy, "mean_")
    for x, y, w in spy.seen:
        taught = frame.set_index("x").loc[x.x]
        assert taught.fold.nunique() == 2 and taught.a.nunique() == 1
        assert_same([y, w], [taught.y, taught.w / taught.w.mean()])
    assert_same(rows.q_treated[0], frame.query("a == 1 and fold != 0").y.mean())


def test_fits_are_never_cached_and_always_repeat(run, frame):
    forest = {"outcome": RandomForestRegressor(n_estimators=3), "treatment": "linear"}
    first, second = (run(frame, learners=forest, folds=2) for _ in range(2))
    record = json.loads((second.path / "run.json").read_text())
    assert (record["fits_run"], record["fits_cached"]) == (4, 2) and first.results == second.results


def test_estimators_that_print_alike_are_kept_apart(run, frame):
    def only(name):
        return make_pipeline(FunctionTransformer(lambda x: x[[name]]), LinearRegression())

    result = run(frame, learners={"outcome": {"kind": "stack", "members": [only("z"), only("x")]}})
    assert "#2" in result.table("nuisance").chosen[0].split("%")[0] and "0x" not in result.results["study"]


def test_lightgbm_takes_categories_gaps_and_any_name_and_joins_a_stack(run, frame, capfd):
    frame = frame.rename(columns={"z": 'z [a, "b"]'})
    frame.loc[::9, ["x", "region"]] = None
    small = {"n_estimators": 20, "num_leaves": 4, "n_jobs": 1}
    learners = {
        "outcome": {"kind": "stack", "members": ["mean", {"kind": LGBMRegressor(**small), "pooled": True}]},
        "treatment": LGBMClassifier(**small),
    }
    result = run(frame, learners=learners, covariates=frame.columns[:3], weights="w")
    assert result.table("nuisance").chosen[0].startswith("LGBMRegressor(")
    assert abs(result.estimates.estimate[0] - 2) < 0.5 and capfd.readouterr().out == ""


def test_scikit_learns_own_stacks_and_splines_survive_the_refits(run, frame):
    splines = make_column_transformer((SplineTransformer(), ["x"]))
    learners = {
        "outcome": make_pipeline(splines, StackingRegressor([("ridge", Ridge())], cv=2)),
        "treatment": StackingClassifier([("logistic", LogisticRegression())], cv=2),
    }
    result = run(frame, learners=learners, covariates="x", weights="w", sensitivity=True, folds=2)
    assert abs(result.estimates.estimate[0] - 2) < 0.5
    result = run(frame, learners={"outcome": learners["outcome"], "treatment": "linear"}, sensitivity=True, folds=2)
    assert result.results["sensitivity"][0]["austen"]["groups"][0]["r2"] > 0.2


def test_weights_reach_a_pipeline_within_a_search(run, frame, spy):
    search = GridSearchCV(make_pipeline(StandardScaler(), spy), {"standardscaler__with_std": [True]}, cv=2)
    run(frame, learners={"outcome": search, "treatment": "linear"}, weights="w", folds=2)
    assert spy.seen and all(w is not None for _, _, w in spy.seen)


@pytest.mark.parametrize("command", [causal.run, causal.plan])
def test_an_estimator_that_takes_no_weights_is_refused_with_them(frame, keys, command):
    del keys["quiet"]
    keys["learners"] = {"kind": "stack", "members": ["linear", make_pipeline(StandardScaler(), KNeighborsRegressor())]}
    with pytest.raises(causal.InputError, match="takes no sample_weight"):
        command(frame, **keys, weights="w")


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"learners": logistic()}, "not 0 or 1"),
        ({"learners": {"treatment": LinearSVC()}}, "no probabilities"),
        ({"learners": StandardScaler()}, "predicts nothing"),
        ({"learners": {"regressor": logistic()}}, "is a classifier"),
        ({"learners": {"kind": Ridge(), "leaves": 3}}, "does not take `leaves`"),
        ({"learners": Ridge(), "temporal": "localhost:1"}, "workers cannot fit"),
        ({"learners": {"outcome": {"kind": make_pipeline(by_name("x"), Ridge()), "pooled": True}}}, '"a".*drops'),
    ],
)
def test_an_estimator_that_does_not_suit_is_refused(run, frame, more, message):
    with pytest.raises(causal.InputError, match=message):
        run(frame, **more)


def test_the_results_say_what_an_estimator_dropped_or_missed(run, frame):
    learners = {"outcome": make_pipeline(by_name("x"), Ridge()), "treatment": LogisticRegression(max_iter=1)}
    with pytest.warns(ConvergenceWarning) as warned:
        notes = " ".join(run(frame, learners=learners).results["notes"])
    assert '"z" is dropped' in notes and "had not converged" in notes
    assert sum(w.category is ConvergenceWarning for w in warned) == 1


@pytest.mark.parametrize("error", [ZeroDivisionError("mine"), KeyboardInterrupt()])
def test_an_estimators_exception_reaches_the_caller_even_from_a_refit(run, frame, error):
    class Fragile(Spy):
        def fit(self, X, y):
            if "x" not in X:
                raise error
            return super().fit(X, y)

    with pytest.raises(type(error)) as caught:
        run(frame, learners={"outcome": Fragile(), "treatment": "linear"}, sensitivity=True, out="out")
    assert caught.value is error and not Path("out").exists()


def test_predictions_that_are_not_numbers_are_refused(run, frame):
    class Lost(Spy):
        def predict(self, X):
            return np.full(len(X), np.nan)

    with pytest.raises(causal.InputError, match="predicted NaN"):
        run(frame, learners=Lost())


def test_a_saved_study_names_its_estimator_and_never_runs_it(run, frame):
    frame.to_parquet("data.parquet")
    result = run("data.parquet", learners=Ridge(alpha=3), out="out")
    assert 'model: "Ridge(alpha=3)"' in Path("out/study.yaml").read_text()
    done = subprocess.run([Path(sys.executable).with_name("causal"), "run", "out/study.yaml"], capture_output=True)
    assert done.returncode == 2 and b"never runs code" in done.stderr
    with pytest.raises(causal.InputError, match="never runs code"):
        causal.run("out/study.yaml")
    assert causal.run("out/study.yaml", learners=Ridge(alpha=3)).results == result.results


def test_a_variant_may_bring_an_estimator(run, frame):
    result = run(frame, variants={"theirs": {"learners": linear(), "covariates": ["x"]}})
    theirs = result.results["variants"][-1]
    assert theirs["name"] == "theirs"
    assert_same(theirs["estimates"][0]["estimate"], run(frame, covariates="x").estimates.estimate[0])


def test_a_decision_takes_an_estimator(frame):
    log = frame.assign(p=0.5, target=1)
    flags = {"action": "a", "reward": "y", "logged_prob": "p", "target_action": "target", "covariates": ["x", "region"]}
    got, want = (causal.decide.evaluate(log, **flags, learners=kind) for kind in (LinearRegression(), "linear"))
    assert_same(got.estimates.estimate, want.estimates.estimate)


@pytest.mark.parametrize(("folds", "status"), [(1, "warn"), (2, "pass")])
def test_an_estimator_that_predicts_its_own_rows_is_warned_of(run, frame, folds, status):
    result = run(frame, learners={"outcome": DecisionTreeRegressor(), "treatment": "linear"}, folds=folds)
    assert result.checks.set_index("name").status["calibration"] == status
