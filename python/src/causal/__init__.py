"""Estimate the effect of a treatment from a table, and attack the answer. Start with `causal.run`."""

from importlib import metadata as _metadata

from . import decide
from ._commands import compare, identify, load, plan, run
from ._errors import CheckError, Error, InputError, StudyWarning
from ._result import Result

__all__ = [
    "CheckError",
    "Error",
    "InputError",
    "Result",
    "StudyWarning",
    "compare",
    "decide",
    "identify",
    "load",
    "plan",
    "run",
]

__version__: str = _metadata.version("causal")
