"""The decisions. Each `causal decide` command is a function here, with `_` for `-`, and returns a `causal.Result`.

Its arguments may be data frames and results where the command takes files and folders, and its keywords are the
command's flags.
"""

import functools as _functools
import json as _json
from collections.abc import Callable as _Callable

from ._call import call as _call
from ._result import Result as _Result
from ._result import produce as _produce


@_functools.cache
def _decisions() -> dict[str, _Callable[..., _Result]]:
    (decide,) = (c for c in _json.loads(_call(["describe"]))["commands"] if c["name"] == "decide")
    functions = [_function(c["name"], c["use"], c["doc"], c["flags"]) for c in decide["commands"]]
    return {function.__name__: function for function in functions}


def _function(name: str, use: str, doc: str, flags: list[dict[str, str]]) -> _Callable[..., _Result]:
    def decision(*arguments: object, **keys: object) -> _Result:
        return _produce(["decide", name], arguments, keys)

    lines = [f"{flag['name'].replace('-', '_')}: {flag['doc']}" for flag in flags]
    decision.__name__ = decision.__qualname__ = name.replace("-", "_")
    decision.__doc__ = "\n".join([f"causal decide {use}", "", doc, "", *lines])
    return decision


def __getattr__(name: str) -> _Callable[..., _Result]:
    if name.startswith("_") or name not in _decisions():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _decisions()[name]


def __dir__() -> list[str]:
    return list(_decisions())
