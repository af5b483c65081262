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

from minitf import ops
from minitf.core import (
    NAMED_GRADIENTS,
    OPS,
    GraphTensor,
    Native,
    Node,
    OpDef,
    Spec,
    Tensor,
    broadcast_shapes,
    convert_to_tensor,
    define_op as define_builtin,
    listening,
    messages,
    nest,
    recording,
)
from minitf_c.eager import compute
from minitf_c.node import Rules
from minitf_c.recorder import tell
from minitf_c.tape import Tape


def _checked(op: Node, what: str, inputs: Sequence[Any], results: Any) -> list[Any]:
    """`results` as one gradient, or None, of the right dtype and shape for each of `inputs`."""

    def fail(cause: str) -> ValueError:
        return ValueError(
            messages.explain(ValueError(cause), f"The gradient of {what}", inputs, op.origin)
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
    def gradient(self, of: str, formula: str = "") -> Callable[[Any], Any]:
        register = super().gradient(of, formula)
        index = self.index_of(of)

        def register_checked(rule: Any) -> Any:
            register(lambda op, g: _checked(op, self.type, [op.inputs[index]], rule(op, g))[0])
            return rule

        return register_checked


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
            op, repr(self._name), op.inputs, rule(op, *nest.flatten(g))
        )
        return rule


IdentityN = define_builtin(
    "IdentityN",
    "*inputs:any",
    infer=lambda *inputs: [Spec(x.dtype, x.shape) for x in inputs],
    reference=lambda *inputs: list(inputs),
    native=lambda *inputs: Native("identity"),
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
        args = nest.map_structure(convert_to_tensor, args)
        spy = Tape()
        spy.watches_variables = True
        with recording(spy):
            result, grad = self._f(*args, **kwargs)
        variables, name = list(spy.variables.values()), getattr(self._f, "__name__", "f")
        if variables and not {"variables", "kwargs"} & set(inspect.signature(grad).parameters):
            raise TypeError(
                f"'{name}' reads the variable '{variables[0].name}', so its grad function needs a"
                " `variables` argument."
            )
        ys = [convert_to_tensor(y) for y in nest.flatten(result)]
        sources = [*nest.flatten(args), *(variable.handle for variable in variables)]

        def rule(op: Node, g: Any) -> list[Any]:
            upstream = [
                ops.zeros_like(y) if u is None else u
                for y, u in zip(op.outputs[: len(ys)], nest.flatten(g))
            ]
            found = grad(*upstream, variables=variables) if variables else grad(*upstream)
            return [None] * len(ys) + _checked(op, f"'{name}'", op.inputs[len(ys) :], found)

        rules = Rules()
        rules.joint, rules.takes_none = rule, True
        rules.by_input.update(dict.fromkeys(range(len(ys), len(ys) + len(sources))))
        return nest.pack_sequence_as(result, _pass_through((*ys, *sources), rules)[: len(ys)])


def _pass_through(tensors: tuple[Tensor, ...], rules: Rules) -> list[Tensor]:
    """The same values, from one op that has these rules."""
    if any(isinstance(x, GraphTensor) for x in tensors):
        outputs = nest.flatten(IdentityN(*tensors))
        outputs[0].op.rules = rules
        return outputs
    copies = compute(IdentityN.routine({}, len(tensors)), tensors)
    tell(listening(), IdentityN, rules, tensors, copies, {})
    return list(copies)
