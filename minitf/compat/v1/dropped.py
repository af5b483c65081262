"""Small functions that version 2 has dropped."""

import itertools
import sys
from collections.abc import Callable, Sequence
from typing import Any

import minitf as v2
from minitf.core import Tensor, TensorLike


def scatter_update(
    ref: Any,
    indices: TensorLike,
    updates: TensorLike,
    use_locking: bool = True,
    name: str | None = None,
) -> Any:
    """Give the rows `indices` of the variable `ref` new values."""
    rows = v2.reshape(indices, [-1, 1])
    updates = v2.convert_to_tensor(updates, ref.dtype)
    updates = v2.broadcast_to(updates, v2.concat([v2.shape(indices), v2.shape(ref)[1:]], 0))
    updates = v2.reshape(updates, v2.concat([v2.shape(rows)[:1], v2.shape(ref)[1:]], 0))
    return ref.assign(v2.tensor_scatter_nd_update(ref, rows, updates), name=name)


def Print(
    input_: TensorLike,
    data: Sequence[TensorLike],
    message: str | None = None,
    first_n: int | None = None,
    summarize: int | None = None,
    name: str | None = None,
) -> Tensor:
    """`input_`. Computing it prints `message` and `summarize` elements of each of `data`."""
    runs, most = itertools.count(), 3 if summarize is None else summarize

    def listed(x: Tensor) -> str:
        items = [
            y.decode(errors="replace") if isinstance(y, bytes) else str(y)
            for y in v2.reshape(x, [-1]).numpy()
        ]
        is_cut = 0 <= most < len(items)
        return f"[{' '.join(items[:most] if is_cut else items)}{'...' * is_cut}]"

    def write(*tensors: Tensor) -> None:
        if first_n is None or first_n < 0 or next(runs) < first_n:
            print((message or "") + "".join(map(listed, tensors)), file=sys.stderr)

    printed = v2.py_function(write, [v2.stop_gradient(x) for x in data], [], "Print")
    with v2.control_dependencies([printed]):
        return v2.identity(input_, name)


def py_func(
    func: Callable[..., Any],
    inp: Sequence[TensorLike],
    Tout: Any,
    stateful: bool = True,
    name: str | None = None,
) -> Any:
    """`tf.numpy_function`."""
    return v2.numpy_function(func, inp, Tout, stateful, name)
