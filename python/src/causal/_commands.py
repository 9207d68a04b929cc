"""The commands. A build writes a stub for this file, in which each `**keys` is spelled out from the program's own."""

import json
import tempfile
from pathlib import Path
from typing import Any

from ._call import call
from ._frames import Data, Location
from ._result import Result, named, produce


def run(data: Data | None = None, /, **keys: object) -> Result:
    """Estimate an effect, check it and draw a report.

    Give a pandas, Polars or Arrow table, or the path of a table or of a study file. Each keyword is a study key, or a
    flag of `causal run` with `_` for `-`. A learner may be a scikit-learn estimator.
    """
    return produce(["run"], *_study(data, keys))


def plan(data: Data | None = None, /, **keys: object) -> dict[str, Any]:
    """Check a study against its data and list its fits, without fitting. It takes `run`'s data and keys."""
    outline: dict[str, Any] = json.loads(call(["plan"], *_study(data, {**keys, "json": True})))
    return outline


def compare(*runs: Result | Location, **keys: object) -> Result:
    """Set results or saved runs side by side: what moved, and what changed in the study or the data."""
    with tempfile.TemporaryDirectory(prefix="causal-") as scratch:
        return produce(["compare"], [named(run, Path(scratch), place) for place, run in enumerate(runs, 1)], keys)


def identify(graph: Location, /, **keys: object) -> dict[str, Any]:
    """Say what a causal graph, given as text or as a file, allows: adjustment sets, instruments, frontdoor sets."""
    answer: dict[str, Any] = json.loads(call(["identify"], [graph], {**keys, "json": True}))
    return answer


def load(path: Location, /) -> Result:
    """Open the folder of a finished run."""
    result = Result(path)
    result._name = result.path.name
    repr(result)  # The program refuses a damaged run, or one of a newer format.
    return result


def _study(data: Data | None, keys: dict[str, object]) -> tuple[list[object], dict[str, object]]:
    keys = {key: value for key, value in keys.items() if key != "data" or value is not None}
    return [] if data is None else [data], keys
