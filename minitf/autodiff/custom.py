"""Gradients and ops of your own.

    tf.define_op         a new op from a NumPy function, with rules like those of any other op
    tf.custom_gradient   keep a function's value, and replace its gradient
    tf.RegisterGradient  a named rule, for `graph.gradient_override_map` to swap in

What these rules return is checked, so that a slip is reported where it was made.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from minitf.autodiff.zeros import zero_gradient
from minitf.core import (
    NAMED_GRADIENTS,
    OPS,
    Native,
    Node,
    OpDef,
    Operand,
    Spec,
    Tensor,
    broadcast_shapes,
    convert_to_tensor,
    current_graph,
    define_op as define_builtin,
    listening,
    messages,
    nest,
    recording,
    users_line,
)
from minitf.ops import batching
from minitf_c.eager import compute
from minitf_c.node import Rules
from minitf_c.recorder import tell
from minitf_c.tape import Tape


def _checked(
    origin: Any, what: str, inputs: Sequence[Any], results: Any, kind: str = "gradient"
) -> list[Any]:
    """`results` as one gradient, or None, of the right dtype and shape for each of `inputs`."""

    def fail(cause: str) -> ValueError:
        return ValueError(
            messages.explain(ValueError(cause), f"The {kind} of {what}", inputs, origin)
        )

    results = nest.flatten(results)
    if len(results) != len(inputs):
        raise fail(f"it gives {len(results)} gradients for {len(inputs)} inputs")
    checked = []
    for i, (x, g) in enumerate(zip(inputs, results)):
        dtype = x.dtype.element or x.dtype
        g = None if g is None or not dtype.is_floating else convert_to_tensor(g, dtype_hint=dtype)
        if g is not None and g.dtype != dtype:
            raise fail(f"it is {g.dtype.name} for input {i}, which is {dtype.name}")
        if g is not None and not x.dtype.is_handle and not g.shape.is_compatible_with(x.shape):
            raise fail(
                f"it has shape {g.shape} for input {i}, which has shape {x.shape}.\n"
                "If the input was broadcast, sum the gradient over the stretched axes."
            )
        checked.append(g)
    return checked


class _UsersOp(OpDef):
    def gradient(self, of: str, formula: str = "", reads: str = "") -> Callable[[Any], Any]:
        register = super().gradient(of, formula, reads)
        index = self.index_of(of)

        def register_checked(rule: Any) -> Any:
            register(
                lambda op, g: _checked(op.origin, self.type, [op.inputs[index]], rule(op, g))[0]
            )
            return rule

        return register_checked

    def tangent(self, rule: Any) -> Any:
        def checked(op: Node, *tangents: Any) -> Any:
            return _checked(op.origin, self.type, op.outputs, rule(op, *tangents), "tangent")

        super().tangent(checked)
        return rule


def define_op(
    name: str, inputs: str, reference: Callable[..., Any], shape: Callable[..., Any] | None = None
) -> OpDef:
    """A new op, which computes `reference` on NumPy arrays, in eager mode and in graphs.

    `inputs` names them, as in "x y". They share a dtype, which the result has too. `shape` gives
    the result's shape from theirs; by default they broadcast. Keywords of a call go to both.

    >>> Cube = define_op("Cube", "x", lambda x: x**3)
    >>> @Cube.gradient("x", formula="g * 3 * x ** 2")
    ... def _(op, g):
    ...     return g * 3 * op.inputs[0] ** 2
    >>> float(Cube(2.0))
    8.0
    """
    if name in OPS and OPS[name].defined_by != "user":
        raise ValueError(f"minitf has an op called {name!r} already. Call yours 'My{name}'.")

    def infer(*specs: Spec, **attrs: Any) -> Spec:
        shapes = [spec.shape for spec in specs]
        return Spec(
            specs[0].dtype,
            shape(*shapes, **attrs) if shape else functools.reduce(broadcast_shapes, shapes),
        )

    reference = with_traceback(reference)
    return _UsersOp(name, inputs, infer=infer, reference=reference, defined_by="user").register()


def with_traceback(function: Callable[..., Any]) -> Callable[..., Any]:
    """A user's function as an op's reference: if it fails, its own traceback is shown too."""

    def guarded(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except (ValueError, TypeError, IndexError, ArithmeticError) as error:
            raise ValueError(f"{type(error).__name__}: {error}") from error

    return guarded


class RegisterGradient:
    """Decorates `rule(op, *grads)`, which returns a gradient for each input, and names it."""

    def __init__(self, op_type: str) -> None:
        if not isinstance(op_type, str):
            raise TypeError(f"RegisterGradient takes a name, not {op_type!r}.")
        self._name = op_type

    def __call__(self, rule: Callable[..., Any]) -> Callable[..., Any]:
        """Register `rule`."""
        op_def = OPS.get(self._name)
        rules = NAMED_GRADIENTS[self._name] if op_def is None else op_def.rules
        if rules.joint is not None or rules.by_input or rules.blocks:
            raise KeyError(
                f"There is a gradient called {self._name!r} already. Choose another name."
            )
        rules.joint = lambda op, g: _checked(
            op.origin, repr(self._name), op.inputs, rule(op, *nest.flatten(g))
        )
        return rule


IdentityN = define_builtin(
    "IdentityN",
    "*inputs:any",
    infer=lambda *inputs: [Spec(x.dtype, x.shape) for x in inputs],
    reference=lambda *inputs: list(inputs),
    native=lambda *inputs: Native("identity"),
    linear_in="inputs",
    batch_rule=batching.unchanged,
)
IdentityN.rules.takes_none = True


@IdentityN.gradients(formula="g")
def _(op: Node, g: Any) -> list[Any]:
    return nest.flatten(g)


class custom_gradient:
    """Decorates `f(*args)`, which returns its result and a function `grad`.

    `grad(*upstream)` gets a gradient for each tensor of the result, and returns one for each
    argument. If `f` reads trainable variables, it is `grad(*upstream, variables)` and returns two
    lists: for the arguments, and for the variables.
    """

    def __init__(self, f: Callable[..., Any]) -> None:
        functools.update_wrapper(self, f)
        self._f = f

    def __get__(self, instance: Any, owner: type | None = None) -> custom_gradient:
        return self if instance is None else custom_gradient(self._f.__get__(instance, owner))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Call `f`, and pass its result through an op whose rule is `grad`."""
        leaves = nest.flatten(args)
        tensors = [convert_to_tensor(x) for x in leaves]
        spy, name, origin = Tape(), getattr(self._f, "__name__", "f"), users_line()
        spy.watches_variables = True
        with recording(spy):
            result, grad = self._f(
                *nest.pack_sequence_as(args, _as_given(leaves, tensors)), **kwargs
            )
        variables = [v for v in spy.variables.values() if not any(v is x for x in leaves)]
        if variables and not _takes_variables(grad):
            raise TypeError(
                f"'{name}' reads the variable '{variables[0].name}', so its grad function needs a"
                " `variables` argument."
            )
        sources = [*tensors, *(variable.handle for variable in variables)]

        def rule(*upstream: Any) -> list[Any]:
            found = grad(*upstream, variables=variables) if variables else grad(*upstream)
            return _checked(origin, f"'{name}'", sources, found)

        ys = [convert_to_tensor(y) for y in nest.flatten(result)]
        return nest.pack_sequence_as(result, with_gradient(ys, sources, rule))


def _as_given(leaves: list[Any], tensors: list[Tensor]) -> list[Any]:
    """Beside a tensor, an eager call leaves Python's integers, flags and text as they are."""
    if current_graph() is not None or not any(isinstance(x, Operand) for x in leaves):
        return tensors
    return [x if isinstance(x, (int, str)) else tensor for x, tensor in zip(leaves, tensors)]


def _takes_variables(grad: Callable[..., Any]) -> bool:
    parameters = inspect.signature(grad).parameters.values()
    return any(p.name == "variables" or p.kind is p.VAR_KEYWORD for p in parameters)


def with_gradient(
    ys: Sequence[Tensor], sources: Sequence[Any], grad: Callable[..., list[Any]]
) -> list[Tensor]:
    """`ys` again, from an op that sends `grad(*their gradients)` to `sources`, and none to `ys`."""
    count = len(ys)

    def rule(op: Node, g: Any) -> list[Any]:
        upstream = [
            zero_gradient(y)
            if u is None and (y.dtype.is_numeric or y.dtype.is_list or y.dtype.is_bool)
            else u
            for y, u in zip(op.outputs[:count], nest.flatten(g))
        ]
        return [None] * count + grad(*upstream)

    rules, tensors = Rules(), (*ys, *sources)
    rules.joint, rules.takes_none, rules.blocks = rule, True, not sources
    rules.by_input.update(dict.fromkeys(range(count, len(tensors))))
    if current_graph() is not None:
        outputs = nest.flatten(IdentityN(*tensors))
        outputs[0].op.rules = rules
        return outputs[:count]
    copies = compute(IdentityN.routine({}, len(tensors)), tensors)
    tell(listening(), IdentityN, rules, tensors, copies[:count], {})
    return list(copies[:count])
