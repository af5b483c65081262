"""The source keeps the shape that docs/architecture.md describes."""

import ast
import graphlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

from minitf.core import OPS

ROOT = Path(__file__).parents[1]
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "minitf").rglob("*.py")
}
TREES = {name: ast.parse(path.read_text(encoding="utf-8")) for name, path in FILES.items()}
SKIPPED_AT_FIRST = ("minitf/core/support/", "minitf/ops/native/", "minitf/runtime/plan/")
PROFILE = """
import sys, minitf
ran = set()
sys.setprofile(lambda frame, *_: ran.add(frame.f_code.co_filename))
exec(sys.stdin.read(), {})
sys.setprofile(None)
print(*ran, sep="\\n", file=sys.stderr)
"""


def imports_of(tree):
    """Also those inside functions, and those for type checkers."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parts = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (part if part in FILES else node.module for part in parts)


def test_no_files_import_each_other():
    needs = {name: set(imports_of(tree)) & FILES.keys() for name, tree in TREES.items()}
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        pytest.fail(" is imported by ".join(error.args[1]))


def op_names_in(node):
    names = [part.value for part in ast.walk(node) if isinstance(part, ast.Constant)]
    return [name for name in names if name in OPS and OPS[name].defined_by != "user"]


def test_the_core_names_no_op():
    core = {name: op_names_in(tree) for name, tree in TREES.items() if "minitf.core" in name}
    assert {name: found for name, found in core.items() if found} == {}


def test_nothing_compares_the_type_of_an_op_with_a_name():
    found = [
        f"{name}:{node.lineno}"
        for name, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Compare) and "type" in ast.unparse(node) and op_names_in(node)
    ]
    assert found == []


def test_the_reading_order_lists_what_the_readmes_example_runs():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    example = re.search(r"(?ms)^```python\n(.*?)^```", readme)[1]
    run = subprocess.run(
        [sys.executable, "-c", PROFILE], input=example, capture_output=True, text=True, check=True
    )
    paths = [Path(line) for line in run.stderr.splitlines()]
    ran = {p.relative_to(ROOT).as_posix() for p in paths if p.is_relative_to(ROOT / "minitf")}
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    order = re.search(r"(?ms)^## Reading order.*?^(\|.*?)\n\n", page)[1]
    listed = set(re.findall(r"\]\(\.\./(minitf/\S+\.py)\)", order))

    assert listed == {path for path in ran if not path.startswith(SKIPPED_AT_FIRST)}
    assert len(listed) <= 16
    assert sum((ROOT / path).read_text(encoding="utf-8").count("\n") for path in listed) <= 2500
