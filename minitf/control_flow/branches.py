"""`cond`: both branches are built, and only one of them runs.

    x ──> Switch ──(false)──> false_fn's ops ──> Merge ──> result
    pred ──^     └─(true)───> true_fn's ops ────^

Each outside tensor that a branch uses comes in through a Switch, so that the side not taken is dead
from top to bottom: it computes nothing, raises nothing and changes no variable.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from minitf import ops
from minitf.control_flow.assertions import Assert
from minitf.control_flow.checks import as_predicate, check_callable, check_depth, mistake
from minitf.control_flow.contexts import Cond
from minitf.control_flow.tensor_array import TensorArray, either_array, flow_of
from minitf.core import (
    Operand,
    Operation,
    common_dtype,
    control_dependencies,
    convert_to_tensor,
    graph_of,
    nest,
    reach,
)


def cond(pred: Any, true_fn: Any = None, false_fn: Any = None, name: str | None = None) -> Any:
    """`true_fn()` if `pred` holds, else `false_fn()`. Both return the same structure and dtypes."""
    check_callable("tf.cond", true_fn=true_fn, false_fn=false_fn)
    graph = graph_of([pred])
    if graph is None:
        return true_fn() if pred else false_fn()
    check_depth("tf.cond", graph.scope.context)
    with graph.as_default(), graph.name_scope(name or "cond") as scope:
        construct, here = f"tf.cond '{scope[:-1]}'", graph.scope.context
        pred = reach(as_predicate(construct, pred), here)
        if graph.scope.blocks:  # All that is inside waits for the predicate, and so for these.
            pred = ops.identity(pred, "pred")
        both = Cond(graph, here, scope, pred).add_pivots()
        with graph.inside(both.branches[True]):
            if_true = true_fn()
        with graph.inside(both.branches[False]):
            if_false = false_fn()
        try:
            nest.assert_same_structure(if_true, if_false, check_types=False)
        except ValueError as error:
            raise mistake(
                ValueError, construct, f"the branches return different structures: {error}"
            ) from None
        pairs = zip(nest.flatten_with_paths(if_true), nest.flatten(if_false))
        merged = [_merge_results(both, construct, path, no, yes) for (path, yes), no in pairs]
        return nest.pack_sequence_as(if_true, merged)


def _merge_results(both: Cond, construct: str, path: str, *results: Any) -> Any:
    if results[0] is None and results[1] is None:
        return None
    kinds = [
        "None" if x is None else "a TensorArray" if isinstance(x, TensorArray) else "a tensor"
        for x in results
    ]
    if kinds[0] != kinds[1]:
        raise mistake(
            ValueError,
            construct,
            f"result{path} is {kinds[1]} in the true branch and {kinds[0]} in the false one",
        )
    sides = []
    hint = common_dtype([x for x in results if isinstance(x, Operand)])
    for branch, result in zip(both.branches, results):
        with both.graph.inside(branch):
            sides.append(_as_tensor(result, hint))
    if sides[0].dtype != sides[1].dtype:
        names = [(x.dtype.element or x.dtype).name for x in sides]
        cause = (
            f"result{path} is {names[1]} in the true branch and {names[0]} in the false one.\nUse"
            " tf.cast in one of them."
        )
        raise mistake(TypeError, construct, cause)
    merged = both.merge(*sides)
    if isinstance(results[0], TensorArray):
        return either_array(results[0], results[1], merged)
    return merged


def _as_tensor(result: Any, dtype_hint: Any) -> Any:
    if not isinstance(result, Operation):
        return flow_of(result, dtype_hint)
    with control_dependencies([result]):  # An op has no value, so a constant waits for it.
        return ops.constant(True)


def case(
    pred_fn_pairs: Sequence[tuple[Any, Callable[[], Any]]],
    default: Callable[[], Any] | None = None,
    exclusive: bool = False,
    strict: bool = False,
    name: str = "case",
) -> Any:
    """Call the function of the first true predicate, or else `default`.

    With `exclusive` it is an error if several are true; without a default, if none is. Unless
    `strict`, a result that is a list of one is unpacked.
    """
    pairs = list(pred_fn_pairs.items() if isinstance(pred_fn_pairs, Mapping) else pred_fn_pairs)
    if not pairs:
        raise mistake(ValueError, "tf.case", "it needs at least one (predicate, function) pair")
    for _, function in pairs:
        check_callable("tf.case", branch=function)
    holds = ops.stack([ops.reshape(as_predicate("tf.case", pred), []) for pred, _ in pairs])
    checks = []
    if exclusive:
        message = "more than one predicate of an exclusive tf.case is true"
        checks.append(Assert(ops.count_nonzero(holds) <= 1, [message]))
    if default is None:
        message = "no predicate of a tf.case without a default is true"
        checks.append(Assert(ops.reduce_any(holds), [message]))
    with control_dependencies(checks):
        first = ops.reduce_min(ops.where(holds, list(range(len(pairs))), len(pairs)))
        result = switch_case(first, [function for _, function in pairs], default, name)
    is_single = isinstance(result, (list, tuple)) and len(result) == 1
    return result[0] if is_single and not strict else result


def switch_case(
    branch_index: Any,
    branch_fns: Any,
    default: Callable[[], Any] | None = None,
    name: str = "switch_case",
) -> Any:
    """Call function number `branch_index`; if there is none, `default` or else the last one."""
    items = list(branch_fns.items() if isinstance(branch_fns, Mapping) else branch_fns)
    numbered = dict(enumerate(items) if all(map(callable, items)) else items)
    if not items or sorted(numbered) != list(range(len(items))):
        raise mistake(
            ValueError,
            "tf.switch_case",
            f"the branches must be numbered from 0 without gaps, not {sorted(numbered)}",
        )
    functions = [numbered[i] for i in range(len(items))] + ([] if default is None else [default])
    for function in functions:
        check_callable("tf.switch_case", branch=function)

    def choose(first: int, last: int) -> Any:
        """Halve the range, so that many branches do not nest deeply."""
        if first == last:
            return functions[first]()
        middle = (first + last) // 2
        return cond(
            index <= middle, lambda: choose(first, middle), lambda: choose(middle + 1, last), name
        )

    index = convert_to_tensor(branch_index)
    if not index.dtype.is_integer:
        raise mistake(
            TypeError, "tf.switch_case", f"branch_index must be an integer, not {index.dtype.name}"
        )
    index = ops.where(index < 0, len(functions) - 1, index)
    return choose(0, len(functions) - 1)
