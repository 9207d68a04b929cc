import ast
import inspect
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import causal

HERE = Path(__file__).parent


def recorded(name):
    """Read a file of the repository, which CI copies to this folder."""
    copy = HERE / Path(name).name
    return (copy if copy.exists() else HERE.parent.parent / name).read_text()


def outline(name, thing):
    if inspect.isfunction(thing):
        signature = inspect.signature(thing)
        bare = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
        return [name + str(signature.replace(parameters=bare, return_annotation=signature.empty))]
    if not inspect.isclass(thing):
        return [name]
    members = dict.fromkeys(inspect.get_annotations(thing)) | dict(vars(thing))
    lines = [f"{name} extends {base.__name__}" for base in thing.__bases__]
    return lines + [line for key in members if key[0] != "_" for line in outline(f"{name}.{key}", members[key])]


def test_the_exported_names_are_those_of_the_baseline():
    """A line of api/python.txt may never change or go. Add one for a new name."""
    lines = [line for name in causal.__all__ for line in outline(name, getattr(causal, name))]
    assert sorted(lines) == recorded("api/python.txt").splitlines()
    assert sorted(name for name in dir(causal) if name[0] != "_") == sorted(causal.__all__)


def test_the_stubs_have_every_study_key_and_decision():
    def functions(stub):
        tree = ast.parse(Path(causal.__file__).with_name(stub).read_text())
        return {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}

    schema = json.loads(subprocess.check_output([Path(sys.executable).with_name("causal"), "schema", "study"]))
    keywords = {parameter.arg for parameter in functions("_commands.pyi")["run"].args.kwonlyargs}
    assert keywords > set(schema["properties"]) | {"out", "no_cache"}
    assert sorted(functions("decide.pyi")) == dir(causal.decide)


def test_an_editor_completes_the_keys():
    jedi = pytest.importorskip("jedi")
    found = jedi.Interpreter("import causal\ncausal.run(frame, cov", [{}]).complete()
    assert "covariates=" in [completion.name for completion in found]


def test_the_manuals_examples_run():
    blocks = re.findall(r"^```python\n(.*?)^```$", recorded("docs/python.md"), re.MULTILINE | re.DOTALL)
    subprocess.run([Path(sys.executable).with_name("causal"), "simulate", "training", "--rows", "600"], check=True)
    names = {}
    exec("\n".join(blocks), names)
    assert len(names["result"].rows) == 600
