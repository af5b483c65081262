import runpy
import sys
from pathlib import Path

from minitf import core

SCRIPT = Path(__file__).parents[2] / "docs" / "make_ops_table.py"


def test_the_table_has_a_row_for_each_op_with_its_rules_and_kernel(tmp_path, monkeypatch):
    page = tmp_path / "ops.md"
    monkeypatch.setattr(sys, "argv", [str(SCRIPT), str(page)])
    runpy.run_path(str(SCRIPT), run_name="__main__")

    OPS = {type: op for type, op in core.OPS.items() if op.defined_by == "minitf"}
    rows = [line for line in page.read_text("utf-8").splitlines() if line.startswith("| ")][1:]
    assert [row.split()[1] for row in rows] == sorted(OPS)
    assert "| Mul | x, y | x: `g * y`<br>y: `g * x` | yes |" in rows
    assert "| Ceil | x | none |  |" in rows
