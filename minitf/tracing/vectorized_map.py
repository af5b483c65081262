"""`tf.vectorized_map`: the public face of `autodiff/batching.py`."""

from collections.abc import Callable
from typing import Any

from minitf.autodiff.batching import map_over
from minitf.core import Nest, TensorLike, current_graph
from minitf.tracing.function_graph import FunctionGraph


def vectorized_map(
    fn: Callable[[Any], Any],
    elems: Nest[TensorLike],
    fallback_to_while_loop: bool = True,
    warn: bool = True,
) -> Any:
    """Stack `fn(row)` for each row of `elems`, with one op for all rows in place of a loop.

    `fn` is traced, as by `tf.function`. An op with no batch rule runs in a loop, with a warning
    if `warn`; or it is an error, without `fallback_to_while_loop`.

    >>> import minitf as tf
    >>> tf.vectorized_map(tf.reduce_sum, tf.constant([[1, 2], [3, 4]])).numpy()
    array([3, 7], dtype=int32)
    """
    from minitf.tracing.autograph import convert  # On first use: it is slow to import.

    fallback = "raise" if not fallback_to_while_loop else "warn" if warn else "loop"
    graph = current_graph() or FunctionGraph("vectorized_map")
    return map_over(convert(fn), elems, graph, fallback)
