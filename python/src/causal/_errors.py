"""The exceptions, one for each of the command's exit codes, and the warning."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._result import Result


class Error(Exception):
    """The command failed. If it is not of a subclass, the cause lay outside the study, and trying again may help."""

    __module__ = "causal"
    exit_code: int = 1


class InputError(Error, ValueError):
    """The keys, the study or the data are wrong. Trying again will not help."""

    __module__ = "causal"
    exit_code = 2


class CheckError(Error):
    """The run finished, but a check named in `fail_on` failed. The run is in `result`."""

    __module__ = "causal"
    exit_code = 3
    result: "Result"


class StudyWarning(UserWarning):
    """A check warned or failed, or the command went on despite a problem."""

    __module__ = "causal"
