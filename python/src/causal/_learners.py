"""The estimators that a call supplies, and the fits that the program asks of them."""

import warnings
from collections.abc import Mapping
from typing import NotRequired, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _estimators as parts
from ._errors import InputError
from ._estimators import Estimator

ROLES = ("regressor", "classifier")


class Feature(TypedDict):
    name: str
    levels: NotRequired[list[str]]
    needed: NotRequired[bool]


class Fit(TypedDict):
    """A request, as internal/base/caller describes it."""

    file: str
    model: str
    classifier: bool
    features: list[Feature]
    train: int
    query: int
    weighted: bool
    seed: int


class Note(TypedDict):
    feature: int
    text: str


class Learners:
    """One call's estimators, by the text that names each in the study."""

    def __init__(self) -> None:
        self.models: dict[str, dict[str, Estimator]] = {}
        self.warned: set[type[Warning]] = set()

    def adopt(self, given: Mapping[object, object]) -> dict[object, object]:
        """Return a map of a study's with any estimators under `kind`, `regressor` or `classifier` put in words."""
        held = {key: given[key] for key in ("kind", *ROLES) if parts.is_estimator(given.get(key))}
        if not held:
            return dict(given)
        estimators = {role_of(estimator, key): estimator for key, estimator in held.items()}
        text = described = " or ".join(map(parts.describe, estimators.values()))
        # Two estimators can print alike, and still differ.
        while identities(self.models.setdefault(text, estimators)) != identities(estimators):
            text = f"{described} #{len(self.models) + 1}"
        return {"kind": "python", "model": text} | {key: value for key, value in given.items() if key not in held}

    def traits(self) -> dict[str, dict[str, dict[str, bool]]]:
        return {text: {role: traits_of(e) for role, e in pair.items()} for text, pair in self.models.items()}

    def fit(self, request: Fit) -> list[Note]:
        """Fit a copy of the estimator to the request's file, and replace that by the predictions."""
        model = parts.fresh(self.models[request["model"]][ROLES[request["classifier"]]], request["seed"])
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")  # The notes must not depend on the caller's filters.
                notes = fit_and_predict(model, request)
        except Exception as error:
            names = ", ".join(feature["name"] for feature in request["features"][:20])
            error.add_note(f"causal was fitting {request['model']} to {request['train']:,} rows of: {names}")
            raise
        for warning in caught:
            if warning.category not in self.warned:  # A study makes hundreds of fits.
                self.warned.add(warning.category)
                warnings.warn_explicit(warning.message, warning.category, warning.filename, warning.lineno)
        if any(warning.category.__name__ == "ConvergenceWarning" for warning in caught):
            notes.append({"feature": -1, "text": "the estimator warned that it had not converged"})
        return notes


def identities(estimators: dict[str, Estimator]) -> dict[str, int]:
    return {role: id(estimator) for role, estimator in estimators.items()}


def role_of(estimator: Estimator, key: str) -> str:
    role, text = ROLES[parts.is_classifier(estimator)], parts.describe(estimator)
    if key not in ("kind", role):
        raise InputError(f"{text} is given as the {key}, and is a {role}")
    if role == "classifier" and not parts.will_have(estimator, "predict_proba"):
        raise InputError(f"{text} predicts no probabilities\nhint: wrap it in CalibratedClassifierCV")
    if role == "regressor" and not parts.will_have(estimator, "predict"):
        raise InputError(f"{text} predicts nothing\nhint: end a pipeline with a regressor or a classifier")
    return role


def traits_of(estimator: Estimator) -> dict[str, bool]:
    return {
        "weights": parts.weights_keyword(estimator) is not None,
        "gaps": parts.takes_gaps(estimator),
        "raw": parts.takes_raw(estimator),
    }


def fit_and_predict(model: Estimator, request: Fit) -> list[Note]:
    features, train = request["features"], request["train"]
    numbers = np.fromfile(request["file"], dtype="<f8")
    cells = len(features) * (train + request["query"])
    matrix, y, weights = numbers[:cells].reshape(len(features), -1), *np.split(numbers[cells:], [train])
    names = parts.acceptable_names(model, [feature["name"] for feature in features])
    x, query = frame_of(matrix[:, :train], features, names), frame_of(matrix[:, train:], features, names)

    keywords = {str(parts.weights_keyword(model)): weights} if request["weighted"] else {}
    model.fit(x, y.astype(int) if request["classifier"] else y, **keywords)
    notes = [drop_note(request, k) for k in parts.dropped(model, x)]
    predicted = np.asarray(model.predict_proba(query))[:, 1] if request["classifier"] else model.predict(query)
    predictions = np.asarray(predicted, dtype="<f8").ravel()
    if len(predictions) != len(query):
        raise InputError(f"{request['model']} gave {len(predictions):,} predictions for {len(query):,} rows")
    predictions.tofile(request["file"])
    return notes


def frame_of(matrix: NDArray[np.float64], features: list[Feature], names: list[str]) -> pd.DataFrame:
    frame = pd.DataFrame(matrix.T, columns=names, copy=False)
    for k, feature in enumerate(features):
        if "levels" in feature:
            codes = np.nan_to_num(matrix[k], nan=-1).astype(int)
            frame[names[k]] = pd.Categorical.from_codes(codes, pd.Index(feature["levels"]))
    return frame


def drop_note(request: Fit, position: int) -> Note:
    feature = request["features"][position]
    if feature.get("needed"):
        raise InputError(
            f'the design gives the model a column "{feature["name"]}", which its ColumnTransformer drops\n'
            'hint: give that remainder="passthrough", or choose columns with make_column_selector'
        )
    return {"feature": position, "text": "is dropped by the estimator's ColumnTransformer, and so is not adjusted for"}
