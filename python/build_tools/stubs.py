"""Writes the package's stubs from the program's schema and flags, so that editors complete and check every keyword."""

import ast
import json
import keyword
import subprocess
from pathlib import Path
from typing import Any, TypeAlias

Schema: TypeAlias = dict[str, Any]
Command: TypeAlias = dict[str, Any]
Keywords: TypeAlias = dict[str, tuple[str, str]]  # each one's type and meaning

COMMON = """\
import datetime
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NotRequired, Protocol, TypeAlias, TypedDict

from ._frames import Data, Location
from ._result import Result
"""

TYPES = """
class Estimator(Protocol):
    def fit(self, X: Any, y: Any, /) -> object: ...

class Estimators(TypedDict, total=False):
    regressor: Estimator
    classifier: Estimator
    pooled: bool

Text: TypeAlias = str | float | datetime.date | os.PathLike[str]
Names: TypeAlias = Text | Iterable[Text] | Mapping[Any, Text]
"""

SCALARS = {"boolean": "bool", "integer": "int", "number": "float", "null": "None"}
FLAG_TYPES = {"bool": "bool", "int": "int", "uint64": "int", "float64": "float", "string": "_t.Text"}
FLAG_LISTS = {"NAMES", "stringArray"}
OURS = {"json", "set", "help"}  # flags that the package uses itself


def generate(binary: Path, source: Path) -> dict[str, bytes]:
    schema, root = ask(binary, "schema", "study"), ask(binary, "describe")
    commands = {command["name"]: command for command in root["commands"]}
    keys = {name: (type_of(key, "_t."), key["description"]) for name, key in schema["properties"].items()}
    head = f"{COMMON}from . import _types as _t\n\n"
    functions = [
        spelled_out(function, commands.get(function.name), keys)
        for function in ast.parse((source / "_commands.py").read_text(encoding="utf-8")).body
        if isinstance(function, ast.FunctionDef) and not function.name.startswith("_")
    ]
    texts = {
        "_types.pyi": COMMON + TYPES + "".join(definition(*entry) for entry in schema["$defs"].items()),
        "_commands.pyi": head + "\n".join(functions),
        "decide.pyi": head + "\n".join(decision(command, keys) for command in commands["decide"]["commands"]),
    }
    return {name: text.encode() for name, text in texts.items()}


def ask(binary: Path, *command: str) -> dict[str, Any]:
    call = [str(binary), "--called-from-python"]
    with subprocess.Popen(call, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdin is not None and child.stdout is not None
        child.stdin.write(json.dumps({"command": command}).encode())
        child.stdin.flush()
        answer: dict[str, Any] = json.load(child.stdout)
    return answer


def type_of(schema: Schema, module: str = "", keys: str = "Mapping[str, object]") -> str:
    """Return a schema's type. `keys` is the name of the type of a map with fixed keys."""
    kinds = schema.get("type", [])
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return module + name if name else keys
    if "anyOf" in schema:
        return " | ".join(type_of(option, module, keys) for option in schema["anyOf"])
    if "enum" in schema:
        return f"Literal{schema['enum']}"
    if "items" in schema:
        return f"Iterable[{type_of(schema['items'], module)}]"
    if "additionalProperties" in schema:
        return f"Mapping[Any, {type_of(schema['additionalProperties'], module)}]"
    if "array" in kinds:  # Its items may be anything.
        return "object"
    if "string" in kinds:
        return module + "Text"
    return " | ".join(SCALARS.get(kind, keys) for kind in kinds) or "object"


def definition(name: str, schema: Schema) -> str:
    fields = {
        key: type_of(field)
        for option in schema.get("anyOf", [schema])
        for key, field in option.get("properties", {}).items()
    }
    whole = type_of(schema, keys=f"{name}Keys")
    if name == "Learner":
        fields["kind"] += " | Estimator"
        whole += " | Estimator | Estimators"
    entries = ", ".join(f"{key!r}: {kind}" for key, kind in fields.items())
    return f"\n{name}Keys = TypedDict('{name}Keys', {{{entries}}}, total=False)\n{name}: TypeAlias = {whole}\n"


def keywords(command: Command, keys: Keywords) -> Keywords:
    """Return a command's flags and the study keys that it takes: all of them, if it reads a whole study."""
    flags = {flag["name"].replace("-", "_"): flag for flag in command["flags"]}
    whole = "design" in flags
    found = {key: keys[key] for key in (keys if whole else ("derive", "read") if "set" in flags else ())}
    for name, flag in flags.items():
        kind = "_t.Names" if flag["type"] in FLAG_LISTS else FLAG_TYPES.get(flag["type"], "_t.Names")
        if name in ("data", "apply"):
            found[name] = ("Data", flag["doc"])
        elif name in keys and flag["type"] != "bool" and "set" in flags:
            found.setdefault(name, (keys[name][0], flag["doc"]))
        elif name not in OURS:
            found[name] = (f"{kind} | {found[name][0]}" if name in found else kind, flag["doc"])
    return {name + "_" * keyword.iskeyword(name): entry for name, entry in found.items()}


def function(name: str, positional: str, returns: str, doc: str, named: Keywords) -> str:
    parameters = [positional] if positional else []
    if named and "*" not in positional:
        parameters.append("*")
    parameters += [f"{key}: {kind} | None = ..." for key, (kind, _) in named.items()]
    doc = "\n".join([doc, "", *(f":param {key}: {meaning}" for key, (_, meaning) in named.items())]).strip()
    listed = "".join(f"    {parameter},\n" for parameter in parameters)
    return f"def {name}(\n{listed}) -> {returns}:\n    {doc!r}\n"


def spelled_out(source: ast.FunctionDef, command: Command | None, keys: Keywords) -> str:
    source.args.kwarg = None
    named = keywords(command, keys) if command else {}
    # A parameter that is only positional may share its name with a keyword at run time, but not in a signature.
    for parameter in source.args.posonlyargs:
        parameter.arg = "source" if parameter.arg in named else parameter.arg
    assert source.returns is not None
    doc = ast.get_docstring(source) or ""
    return function(source.name, ast.unparse(source.args), ast.unparse(source.returns), doc, named)


def decision(command: Command, keys: Keywords) -> str:
    positional = "*arguments: Data | Result" if " " in command["use"] else ""
    doc = f"causal decide {command['use']}\n\n{command['doc']}"
    return function(command["name"].replace("-", "_"), positional, "Result", doc, keywords(command, keys))
