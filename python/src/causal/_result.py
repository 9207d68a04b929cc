"""A finished run, as data frames."""

import html
import json
import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import pandas as pd
import pyarrow.parquet

from . import _frames
from ._call import call
from ._errors import CheckError, InputError
from ._frames import Data, Location

MARKER = "results.json"
EFFECT = ("estimate", "std_error", "ci_low", "ci_high")


class Result:
    """A finished study, comparison or decision. In a notebook it shows its report.

    Its files last as long as it does, unless it is saved. `causal.load` opens a saved one.
    """

    __module__ = "causal"

    def __init__(self, path: Location) -> None:
        self._path = Path(path).expanduser().absolute()
        self._index: pd.Index[Any] | None = None
        self._name = ""  # of the folder that it was last saved in
        if self._path.name == MARKER:
            self._path = self._path.parent
        try:
            self._stored = (self._path / MARKER).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            raise InputError(f"{path}: there is no {MARKER}, so this is not the folder of a finished run") from None

    @property
    def path(self) -> Path:
        """The folder of the report and the other files."""
        marker = self._path / MARKER
        if not marker.exists() or marker.read_bytes() != self._stored:
            raise InputError(f"{self._path}: the folder no longer holds this run\nhint: load it again")
        return self._path

    def __fspath__(self) -> str:
        return str(self.path)

    @cached_property
    def results(self) -> dict[str, Any]:
        """All of results.json."""
        fields: dict[str, Any] = json.loads(self._stored)
        return fields

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """A row for each outcome, estimator and group. The first is the headline."""
        return tabulate(self._records("estimates"), ["outcome", "estimator"], EFFECT)

    @cached_property
    def variants(self) -> pd.DataFrame:
        """The estimates of each variant, or the headlines of each run of a comparison, under its name in `variant`."""
        named = self.results.get("variants", [])
        records = [{"variant": variant["name"], **e} for variant in named for e in variant["estimates"]]
        return tabulate(records, ["variant", "outcome", "estimator"], EFFECT)

    @cached_property
    def checks(self) -> pd.DataFrame:
        """A row for each check, with its status and message."""
        return tabulate(self._records("checks"), ["name", "status"], ["message"])

    @cached_property
    def rows(self) -> pd.DataFrame:
        """Each row's fold, predictions, weight and score, or what a decision assigns to it.

        It has the rows that were used, under their labels in the pandas frame, or else their positions from 0.
        """
        for pattern in ("rows.parquet", "*.parquet", "*.csv"):
            for rows in map(read_table, sorted(self.path.glob(pattern))):
                # The column of positions gains underscores if one that is copied from the data has its name.
                ours = [name for name in rows.columns[:3] if name.rstrip("_") == "row"]
                if ours:
                    positions = rows[ours[-1]].to_numpy(dtype=int) - 1
                    return rows.set_axis(pd.Index(positions) if self._index is None else self._index.take(positions))
        raise InputError("this result has no table of rows")

    def table(self, name: str) -> pd.DataFrame:
        """Return a list of results.json, such as `placebos`, or one of the folder's tables, such as `assignments`."""
        lists = [key for key, value in self.results.items() if isinstance(value, list)]
        if name in lists:
            return tabulate(self._records(name))
        files = {
            file.relative_to(self._path).with_suffix("").as_posix(): file
            for pattern in ("*.csv", "tables/*.csv", "*.parquet")
            for file in self.path.glob(pattern)
        }
        if name not in files:
            raise InputError(f'this result has no table "{name}"\nhint: it has {", ".join(sorted({*lists, *files}))}')
        return read_table(files[name])

    def _records(self, field: str) -> list[dict[str, Any]]:
        return [r if isinstance(r, dict) else {field: r} for r in self.results.get(field) or []]

    def save(self, path: Location, **flags: object) -> None:
        """Copy the run to a folder or an s3:// URL, in place of any run there. Other files there are left alone.

        With any flags of `causal report`, the copy's reports are then drawn again.
        """
        call(["save"], [self, path])
        self._name = Path(path).name
        if flags:
            call(["report"], [path], {"quiet": True, **flags})

    def predict(self, data: Data, /, **flags: object) -> pd.DataFrame:
        """Return the effect for each row of a new table, from a run with `heterogeneity`."""
        if flags.get("out") is not None:
            raise InputError("out: `predict` returns its rows\nhint: save them with `to_parquet` or `to_csv`")
        with tempfile.TemporaryDirectory(prefix="causal-") as scratch:
            out = Path(scratch, "effects.parquet")
            call(["predict"], [self, data], {**flags, "out": out})
            effects = read_table(out)
        index = _frames.index_of(data)
        return effects if index is None else effects.set_axis(index)

    @cached_property
    def _summary(self) -> str:
        return call(["summary"], [self]).rstrip()

    def __repr__(self) -> str:
        return self._summary

    def _repr_html_(self) -> str:
        page = (self.path / "report.html").read_text(encoding="utf-8")
        # A link within the report would otherwise lead to the notebook's own address.
        page = html.escape(re.sub(r'(<a [^>]*?href=")#', r"\1about:srcdoc#", page))
        # The frame keeps the report's styles and the notebook's apart.
        style = "width: 100%; height: 720px; border: 0; resize: vertical"
        return f'<div><iframe title="Report" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe></div>'

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle the files too, as a pool of processes needs: the folder may end before the copy does."""
        folder = temporary_folder()
        try:
            call(["save"], [self, folder])
            files = {str(f.relative_to(folder)): f.read_bytes() for f in folder.rglob("*") if f.is_file()}
        finally:
            shutil.rmtree(folder.parent, ignore_errors=True)
        return unpickle, (files, self._index)


def tabulate(records: list[dict[str, Any]], keys: Sequence[str] = (), values: Sequence[str] = ()) -> pd.DataFrame:
    """Return records as a frame that starts with those keys, any groups, and those values."""
    frame = pd.json_normalize(records, sep="_")
    groups = [name for name in frame.columns if name.startswith("by_")]
    return frame.reindex(columns=list(dict.fromkeys([*keys, *groups, *values, *frame.columns])))


def unpickle(files: dict[str, bytes], index: "pd.Index[Any] | None") -> Result:
    folder = temporary_folder()
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return owning(folder, index)


def temporary_folder() -> Path:
    return Path(tempfile.mkdtemp(prefix="causal-"), "run")


def owning(folder: Path, index: "pd.Index[Any] | None") -> Result:
    """Return the result in a temporary folder, which then lasts as long as the result does."""
    result = Result(folder)
    result._index = index
    weakref.finalize(result, remove, folder.parent, os.getpid())
    return result


def remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # A forked process shares the folder, and must leave it.
        shutil.rmtree(folder, ignore_errors=True)


def produce(command: Sequence[str], arguments: Sequence[object], options: Mapping[str, object]) -> Result:
    """Run a command that writes a folder."""
    out = options.get("out")
    if out is not None:
        call(["can-save"], [out])
    # The rows that a command writes are those of the table that it is applied to, if it is given one.
    tables = [options.get("apply"), options.get("data"), *reversed(arguments)]
    index = _frames.index_of(next((table for table in tables if table is not None), None))
    folder, failure = temporary_folder(), None
    try:
        call(command, arguments, {**options, "out": folder})
    except CheckError as error:
        failure = error
    except BaseException:
        shutil.rmtree(folder.parent, ignore_errors=True)
        raise
    result = owning(folder, index)
    if out is not None:
        result.save(cast(Location, out))
    if failure is not None:
        failure.result = result
        raise failure
    return result


def named(run: Result | Location, scratch: Path, place: int) -> Location:
    """Return a folder by whose name a comparison can call a run: the one it was saved under, or else its place."""
    if not isinstance(run, Result):
        return run
    folder = scratch / run._name
    if folder.exists():
        folder = scratch / f"run {place}"
    folder.mkdir()
    (folder / MARKER).write_bytes(run._stored)
    return folder


def read_table(path: Path) -> pd.DataFrame:
    if path.suffix == ".csv":
        return pd.read_csv(path, float_precision="round_trip", keep_default_na=False, na_values=[""])
    frame: pd.DataFrame = pyarrow.parquet.read_table(path).to_pandas()
    return frame
