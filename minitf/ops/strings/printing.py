"""`tf.print`: print a tensor's value each time that the graph runs.

Python's `print` runs once, while the graph is built, when there is no value to show.
"""

import sys
from typing import Any

import numpy as np

from minitf.core import Operand, Spec, define_op, dtypes, nest
from minitf.ops import batching

_GAP = "\ufffc"  # Where a tensor goes in a template: the "object replacement character".


def _text_of(x: np.ndarray, summarize: int, depth: int = 0) -> str:
    if x.ndim == 0:
        item = x.item()
        if isinstance(item, bytes):
            return f'"{item.decode(errors="replace")}"' if depth else item.decode(errors="replace")
        return str(x[()]).removesuffix(".0") if isinstance(item, float) else str(int(item))
    cut = 0 <= summarize < len(x) / 2
    shown = [*range(summarize), *range(len(x) - summarize, len(x))] if cut else range(len(x))
    parts = [_text_of(x[i, ...], summarize, depth + 1) for i in shown]
    if cut:
        parts.insert(summarize, "...")
    return "[" + ("\n" * (x.ndim - 1) + " " * (depth + 1 if x.ndim > 1 else 1)).join(parts) + "]"


def _format(*inputs: np.ndarray, template: str, placeholder: str, summarize: int) -> np.ndarray:
    first, *rest = template.split(placeholder)
    text = first + "".join(_text_of(x, summarize) + after for x, after in zip(inputs, rest))
    return np.array(text.encode(), object)


StringFormat = define_op(
    "StringFormat",
    "*inputs:any",
    infer=lambda *inputs, template, placeholder, summarize: Spec(dtypes.string, []),
    reference=_format,
    differentiable=False,
    batch_rule=batching.each_example,
)


def _write(text: np.ndarray, *, output_stream: str, end: str) -> list[Any]:
    getattr(sys, output_stream).write(text.item().decode() + end)
    return []


PrintV2 = define_op(
    "PrintV2",
    "input:string",
    infer=lambda text, *, output_stream, end: [],
    reference=_write,
    stateful=True,
    differentiable=False,
    batch_rule=batching.each_example,
)


class _Gap:
    def __repr__(self) -> str:
        return _GAP


def print(
    *inputs: Any,
    output_stream: Any = None,
    summarize: int = 3,
    sep: str = " ",
    end: str = "\n",
    name: str | None = None,
) -> Any:
    """Print tensors and Python values to `sys.stderr`, or to `sys.stdout`.

    Long axes show `summarize` elements at each end; -1 shows all. In a session it runs only if it
    is fetched or waited for.
    """
    if output_stream not in (None, sys.stdout, sys.stderr):
        raise ValueError(f"tf.print writes to sys.stdout or sys.stderr, not to {output_stream!r}.")
    tensors = [x for x in nest.flatten(inputs) if isinstance(x, Operand)]
    with_gaps = nest.map_structure(lambda x: _Gap() if isinstance(x, Operand) else x, inputs)
    text = StringFormat(
        *tensors, template=sep.join(map(str, with_gaps)), placeholder=_GAP, summarize=summarize
    )
    return PrintV2(
        text,
        output_stream="stdout" if output_stream is sys.stdout else "stderr",
        end=end,
        name=name,
    )
