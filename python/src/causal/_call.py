"""One command, from Python's values to its output. Package internal/base/caller is the other end."""

import contextlib
import datetime
import decimal
import enum
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from _causal_command import PROGRAM

from . import _frames
from ._errors import CheckError, Error, InputError, StudyWarning
from ._estimators import is_estimator
from ._learners import Learners
from ._progress import Progress

GRACE = 2.0  # the seconds in which the program stops by itself


def call(command: Sequence[str], arguments: Sequence[object] = (), options: Mapping[str, object] | None = None) -> str:
    """Run a command, and return its standard output."""
    with tempfile.TemporaryDirectory(prefix="causal-") as scratch:
        job = Call(Path(scratch))
        return job.run(job.prepare(command, arguments, options or {}))


class Call:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.frames: dict[Path, object] = {}
        self.learners = Learners()
        self.progress = Progress()
        self.problems: list[str] = []

    def prepare(self, command: Sequence[str], arguments: Sequence[object], options: Mapping[str, object]) -> str:
        """Write the data frames to files, and return the call as a line of JSON."""
        words = [self.argument(argument) for argument in arguments]
        values = {name: self.plain(value, name) for name, value in options.items()}
        for path, frame in self.frames.items():
            _frames.write(frame, path, "\n".join(mentioned([*words, values])))
        request = {
            "command": command,
            "arguments": words,
            # A flag whose name Python reserves is written with an underscore after it, as in `lambda_`.
            "options": [{"name": name.removesuffix("_"), "value": value} for name, value in values.items()],
            "dir": str(self.scratch),
            "learners": self.learners.traits(),
        }
        return json.dumps(request, ensure_ascii=False)

    def argument(self, value: object) -> str:
        if isinstance(value, str | os.PathLike) or _frames.is_frame(value):
            return str(self.plain(value, "data"))
        raise TypeError(f"causal takes a pandas, Polars or Arrow table or a path, and not a {type(value).__name__}")

    def plain(self, value: object, key: str) -> object:
        """Return what a study file would say for a value."""
        if isinstance(value, np.datetime64):
            value = value.astype("datetime64[us]").item()
        match value:
            case enum.Enum():
                return self.plain(value.value, key)
            case np.floating() | decimal.Decimal():
                return self.plain(float(str(value)), key)
            case np.generic():
                return self.plain(value.item(), key)
            case float() if not np.isfinite(value):
                return str(value)
            case float() if value.is_integer() and abs(value) < 2**53:
                return int(value)
            case str() if key in ("data", "apply"):
                return os.path.expanduser(value)
            case None | bool() | int() | float() | str():
                return value
            case os.PathLike():
                return os.path.expanduser(value)
            case datetime.datetime() if value.time() == datetime.time():
                return value.date().isoformat()
            case datetime.date():
                return value.isoformat()
            case pd.Period() | pd.Interval():
                return str(value)
            case type():
                raise TypeError(f"`{key}` is given the class {value.__name__}; write {value.__name__}()")
            case _ if _frames.is_frame(value):
                path = self.scratch / f"frame{len(self.frames)}.arrow"
                self.frames[path] = value
                return str(path)
            case pd.Series() if value.dtype.kind in "biuf":
                raise InputError(f"`{key}` is given a column's values\nhint: give the name of a column of the frame")
            case _ if is_estimator(value):
                return self.plain({"kind": value}, key)
            case Mapping():
                entries = self.learners.adopt(value).items()
                return {self.plain(name, key): self.plain(entry, key) for name, entry in entries}
            case Iterable() if not isinstance(value, bytes):
                items = [self.plain(item, key) for item in value]
                return sorted(items, key=str) if isinstance(value, set | frozenset) else items
        raise TypeError(f"`{key}` cannot hold a {type(value).__name__}")

    def run(self, request: str) -> str:
        with tempfile.TemporaryFile() as output:
            pipe = subprocess.PIPE
            child = subprocess.Popen([PROGRAM, "--called-from-python"], stdin=pipe, stdout=output, stderr=pipe)
            assert child.stdin is not None and child.stderr is not None
            try:
                send(child.stdin, request)
                for line in child.stderr:
                    self.handle(line.decode(errors="replace"), child.stdin)
                child.wait()
            finally:
                stop(child, child.stdin, child.stderr)
                self.progress.clear()
            self.raise_for(child.returncode)
            output.seek(0)
            return output.read().decode()

    def handle(self, line: str, answers: IO[bytes]) -> None:
        try:
            event: dict[str, Any] = json.loads(line)
        except ValueError:  # Only a crash prints anything but events.
            self.problems.append(line.rstrip())
            return
        match event.get("event"):
            case "fit":
                send(answers, json.dumps(self.learners.fit(event["fit"])))
            case "progress":
                self.progress.show(event)
            case "error":
                hint = f"\nhint: {event['hint']}" if "hint" in event else ""
                self.problems.append(self.worded(event["msg"] + hint))
            case "check":
                self.warn(f"{event['check']} ({event['status']}): {event['msg']}")
            case "warning" | "waiting" | "message":
                self.warn(event["msg"])

    def worded(self, message: str) -> str:
        """Speak of frames and keys where the program speaks of its files and flags."""
        for path in self.frames:
            message = message.replace(str(path), "the data frame")
        return re.sub(r"^--(?:set )?([\w.-]+): ", lambda found: found[1].replace("-", "_") + ": ", message)

    def warn(self, message: str) -> None:
        self.progress.clear()
        depth, here = 1, Path(__file__).parent  # The warning points at the first line outside the package.
        with contextlib.suppress(ValueError):
            while Path(sys._getframe(depth - 1).f_code.co_filename).parent == here:
                depth += 1
        warnings.warn(self.worded(message), StudyWarning, stacklevel=depth)

    def raise_for(self, code: int) -> None:
        if code == 128 + signal.SIGINT:
            raise KeyboardInterrupt
        if code != 0:
            kind = {2: InputError, 3: CheckError}.get(code, Error)
            error = kind("\n".join(self.problems) or f"the causal program ended with status {code}")
            error.exit_code = code
            raise error


def send(pipe: IO[bytes], line: str) -> None:
    with contextlib.suppress(OSError):  # If the program has ended, its exit code says why.
        pipe.write(line.encode() + b"\n")
        pipe.flush()


def stop(child: "subprocess.Popen[bytes]", *pipes: IO[bytes]) -> None:
    """End the program if it still runs. It stops by itself once its input is closed."""
    try:
        for pipe in pipes:
            with contextlib.suppress(OSError):
                pipe.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(GRACE)
    finally:
        child.kill()
        child.wait()


def mentioned(value: object) -> Iterable[str]:
    """Yield the words that may name a column: a call's values, and the study or the graph in a file that it names."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from mentioned(item)
        return
    path = Path(str(value))
    if not os.path.exists(path):
        yield str(value)
    elif (path / "results.json").is_file():
        with contextlib.suppress(ValueError, LookupError, TypeError):  # The program says what is wrong with the file.
            stored = json.loads((path / "results.json").read_bytes())
            yield from mentioned([stored["data"]["columns"], stored.get("study")])
    elif path.suffix.lower() in (".yaml", ".yml", ".json", ".dagitty", ".dot") and path.stat().st_size < 1 << 20:
        yield path.read_text(encoding="utf-8", errors="replace")
    else:
        yield str(value)
