"""What an estimator can take, as far as its parts tell. Only here is scikit-learn imported, and only for one."""

import copy
import inspect
import re
import sys
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

Estimator: TypeAlias = Any  # scikit-learn has no types

ENCODERS = {"ColumnTransformer", "FunctionTransformer", "OneHotEncoder", "OrdinalEncoder", "TargetEncoder"}


def is_estimator(value: object) -> bool:
    return callable(getattr(type(value), "fit", None))


def is_a(estimator: Estimator, *names: str) -> bool:
    return any(base.__name__ in names for base in type(estimator).__mro__)


def parameters(estimator: Estimator, deep: bool = False) -> dict[str, object]:
    return dict(estimator.get_params(deep=deep)) if hasattr(estimator, "get_params") else {}


def describe(estimator: Estimator) -> str:
    """Return the estimator's repr on one line, without what differs from one process to the next."""
    text = estimator.__repr__(N_CHAR_MAX=20_000) if takes(estimator.__repr__, "N_CHAR_MAX") else repr(estimator)
    return re.sub(r"\s+at\s+0x[0-9a-fA-F]+", "", " ".join(text.split()))


def takes(function: Any, name: str) -> bool:  # noqa: ANN401
    return name in inspect.signature(function).parameters


def is_classifier(estimator: Estimator) -> bool:
    tags = tags_of(estimator)
    return bool(tags and tags.estimator_type == "classifier") or hasattr(estimator, "predict_proba")


def will_have(estimator: Estimator, method: str) -> bool:
    """Report whether it has a method once it is fitted. Until then, a stacking estimator may hide its own."""
    whole = [estimator, *parameters(estimator, deep=True).values()]
    return hasattr(estimator, method) or any(is_a(part, "_BaseStacking") for part in whole)


def tags_of(estimator: Estimator) -> Any:  # noqa: ANN401
    try:
        return estimator.__sklearn_tags__()
    except AttributeError:  # It is older than tags, or does not come from scikit-learn's classes.
        return None


def steps(pipeline: Estimator) -> list[Estimator]:
    return [step for _, step in pipeline.steps if is_estimator(step)]


def fronts(estimator: Estimator) -> Iterator[Estimator]:
    """Yield the parts that meet the data first."""
    inner: list[Estimator] = []
    if is_a(estimator, "Pipeline"):
        inner = steps(estimator)[:1]
    elif not is_a(estimator, "ColumnTransformer"):
        given = parameters(estimator)
        inner = [given[key] for key in ("estimator", "regressor") if is_estimator(given.get(key))]
        for named in (given.get("estimators"), given.get("transformer_list")):
            inner += [part for _, part in named if is_estimator(part)] if isinstance(named, list) else []
    if not inner:
        yield estimator
    for part in inner:
        yield from fronts(part)


def takes_raw(estimator: Estimator) -> bool:
    """Report whether it prepares the covariates itself, or knows what to do with categories and gaps."""

    def prepares(part: Estimator) -> bool:
        home_made = not type(part).__module__.startswith("sklearn.") and not hasattr(part, "predict")
        return is_a(part, *ENCODERS) or home_made

    def splits_categories(part: Estimator) -> bool:
        given = parameters(part)
        native = is_a(part, "BaseHistGradientBoosting") and given["categorical_features"] is not None
        return native or is_a(part, "LGBMModel") or given.get("enable_categorical") is True

    parts = list(fronts(estimator))
    return any(map(prepares, parts)) or all(map(splits_categories, parts))


def takes_gaps(estimator: Estimator) -> bool:
    if any(is_a(part, "_BaseImputer") for part in fronts(estimator)):
        return True
    tags = tags_of(estimator)
    return bool(tags and tags.input_tags.allow_nan) and list(fronts(estimator)) == [estimator]


def weights_keyword(estimator: Estimator) -> str | None:
    """Return the keyword by which `fit` takes weights to the model at the estimator's end, if it does."""
    if is_a(estimator, "Pipeline"):
        name, last = estimator.steps[-1]
        keyword = weights_keyword(last)
        routed = sys.modules["sklearn"].get_config().get("enable_metadata_routing")
        return keyword if routed or keyword is None else f"{name}__{keyword}"
    given = parameters(estimator)
    inner = given.get("estimator", given.get("regressor"))
    if is_a(estimator, "BaseSearchCV", "TransformedTargetRegressor") and is_estimator(inner):
        return weights_keyword(inner)
    if is_a(estimator, "CalibratedClassifierCV") and is_estimator(inner) and weights_keyword(inner) != "sample_weight":
        return None  # It would weigh the calibration alone.
    forwards = is_a(estimator, "_BaseStacking", "_BaseVoting")
    if forwards and any(weights_keyword(part) != "sample_weight" for _, part in estimator.estimators if part != "drop"):
        return None
    return "sample_weight" if forwards or takes(estimator.fit, "sample_weight") else None


def fresh(estimator: Estimator, seed: int) -> Estimator:
    """Return an unfitted copy, with the seed wherever none was chosen."""
    if not hasattr(estimator, "get_params") or "sklearn" not in sys.modules:
        return copy.deepcopy(estimator)
    model = sys.modules["sklearn"].clone(estimator)
    given = parameters(model, deep=True)
    unseeded = [key for key, value in given.items() if key.split("__")[-1] == "random_state" and value is None]
    if unseeded:
        model.set_params(**dict.fromkeys(unseeded, seed))
    for part in [model, *parameters(model, deep=True).values()]:
        if is_a(part, "LGBMModel") and not {"verbose", "verbosity"} & set(parameters(part)):
            part.set_params(verbose=-1)  # It would print several lines for each fit.
    return model


def acceptable_names(estimator: Estimator, names: list[str]) -> list[str]:
    """Rename the columns that LightGBM and XGBoost would refuse."""
    if not any(is_a(part, "LGBMModel", "XGBModel") for part in [estimator, *parameters(estimator, True).values()]):
        return names
    if any(is_a(part, "ColumnTransformer") for part in fronts(estimator)):
        return names
    safe = [re.sub(r'[][{}<":,\s]', "_", name) for name in names]
    return [new if new == old else f"{new}_{k}" for k, (old, new) in enumerate(zip(names, safe, strict=True))]


def dropped(estimator: Estimator, frame: pd.DataFrame) -> list[int]:
    """Return the positions of the columns that a ColumnTransformer keeps from every part of the estimator."""
    unseen = np.ones(frame.shape[1], dtype=bool)
    for part in fronts(estimator):
        if not is_a(part, "ColumnTransformer"):
            return []
        named, kept = np.zeros_like(unseen), np.zeros_like(unseen)
        for _, transformer, columns in part.transformers:
            chosen = positions(frame, columns(frame) if callable(columns) else columns)
            named[chosen] = True
            kept[chosen] |= transformer != "drop"
        unseen &= ~(kept | (~named & (part.remainder != "drop")))
    return np.flatnonzero(unseen).tolist()


def positions(frame: pd.DataFrame, columns: Any) -> Any:  # noqa: ANN401
    places = pd.Series(range(frame.shape[1]), index=frame.columns)
    ends = [columns.start, columns.stop] if isinstance(columns, slice) else np.atleast_1d(columns)
    return (places.loc if any(isinstance(end, str) for end in ends) else places.iloc)[columns]
