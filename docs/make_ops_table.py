"""Write the table of ops from the registry: `python docs/make_ops_table.py docs/ops.md`."""

import sys
from pathlib import Path

from minitf import float32
from minitf.core import OPS, OpDef
from minitf.io import summary_ops  # noqa: F401  It registers its ops.
from minitf.ops.native.elementwise import FORMULAS

HEAD = """\
# Ops

These are the nodes that a graph can hold. Each has TensorFlow's name and order of inputs. Many
functions, such as `tf.einsum`, `tf.nn.dropout` and `tf.clip_by_norm`, are made of several of them.
`make docs` rebuilds this page from the registry.

In a gradient, `g` is the gradient of the op's output and `z` is the output. Where an input was
broadcast, its gradient is also summed back to its shape. Every rule is made of ops that have rules,
so it can be differentiated again.

A native kernel serves the common dtypes. The rest, and the ops without one, run on NumPy.

| op | inputs | gradient | native kernel |
|---|---|---|---|
"""


def gradient_of(op: OpDef) -> str:
    """The formulas of the op's rules."""
    names = [role.name for role in op.declared_roles]
    rules = [
        f"`{formula}`" if index is None or len(names) == 1 else f"{names[index]}: `{formula}`"
        for index, formula in op.formulas.items()
    ]
    return "<br>".join(rules).replace("|", "\\|") or "none"


def is_native(op: OpDef) -> bool:
    """Whether the op runs without NumPy. An elementwise op needs a loop for its formula."""
    if op.is_elementwise:
        return op.loops([0, 1], 2, float32, float32)[0].name in FORMULAS
    return op.native is not None or op.is_control_flow


def row(op: OpDef) -> str:
    """One op's line of the table."""
    inputs = [role.name + "..." * (i == op.variadic) for i, role in enumerate(op.declared_roles)]
    shown = ", ".join(name for name in inputs if name != "stream...")  # A plan supplies that.
    return f"| {op.type} | {shown} | {gradient_of(op)} | {'yes' if is_native(op) else ''} |\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(
        HEAD + "".join(row(OPS[type]) for type in sorted(OPS) if OPS[type].defined_by == "minitf"),
        "utf-8",
    )
