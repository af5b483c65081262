"""Define an op: its shape rule, NumPy reference, native kernel and gradient, side by side.

    Cube = define_op("Cube", "x", infer=lambda x: Spec(x.dtype, x.shape), reference=lambda x: x**3)

    @Cube.gradient("x", formula="g * 3 * x ** 2")
    def _(op, g):
        return g * 3 * op.inputs[0] ** 2

The result is callable: `Cube(a)` computes in eager mode and adds a node in graph mode. Inputs
are positional and attributes are keywords, both there and in `infer`, `reference` and `native`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from minitf.core import hooks
from minitf.core.apply import apply
from minitf.core.routine import Native, OpRoutine
from minitf.core.support import dtypes, messages
from minitf.core.support.dtypes import DType
from minitf.core.support.spec import Spec
from minitf_c.dispatch import Op
from minitf_c.node import users_line

Rule = TypeVar("Rule", bound=Callable[..., Any])


class Role(NamedTuple):
    """One input of an op. Its `kind` says which dtypes it takes.

    "T": the dtype that all T inputs share; "int": int32 or int64; "any"; or a dtype's name.
    """

    name: str
    kind: str = "T"

    def dtype_for(self, value: Any) -> DType | None:
        """The dtype to convert plain data to, or None to let the data decide."""
        if self.kind == "int":
            wide = isinstance(value, (np.ndarray, np.generic)) and value.itemsize == 8
            return dtypes.int64 if wide else dtypes.int32
        return None if self.kind == "any" else dtypes.as_dtype(self.kind)


class OpDef(Op):
    """A type of op. `define_op` describes the fields."""

    def __init__(
        self,
        type: str,
        inputs: str,
        *,
        infer: Callable[..., Spec | list[Spec]],
        reference: Callable[..., Any],
        native: Callable[..., Native | None] | None = None,
        accepts: Sequence[DType] | None = None,
        static: str = "",
        differentiable: bool = True,
        stateful: bool = False,
        moves_elements: bool = False,
        reads_shape_only: bool = False,
    ) -> None:
        self.type, self.infer, self.reference, self.native = type, infer, reference, native
        self.accepts, self.static, self.stateful = accepts, static.split(), stateful
        self.moves_elements, self.reads_shape_only = moves_elements, reads_shape_only
        self.is_pure = not stateful  # Its outputs follow from its inputs alone.
        self.formulas: dict[int | None, str] = {}
        self.rules.blocks = not differentiable
        words = inputs.split()
        self.declared_roles = [Role(*word.lstrip("*").split(":")) for word in words]
        self.variadic = next((i for i, word in enumerate(words) if word[0] == "*"), None)
        self.takes_numbers = all(role.kind == "T" for role in self.declared_roles)
        if self.variadic is None:
            self.int_inputs = tuple(
                i for i, role in enumerate(self.declared_roles) if role.kind == "int"
            )

    def roles(self, count: int) -> list[Role]:
        """The role of each of `count` inputs."""
        roles, at = self.declared_roles, self.variadic
        if at is not None and count >= len(roles) - 1:
            return roles[:at] + [roles[at]] * (count - len(roles) + 1) + roles[at + 1 :]
        if count != len(roles):
            raise TypeError(f"{self.type} takes {len(roles)} inputs, not {count}.")
        return roles

    def gradient(self, of: str, formula: str) -> Callable[[Rule], Rule]:
        """Register `rule(op, g)` for the input called `of`. Pictures show the `formula`.

        In a formula, `g` is the output's gradient, `z` the output, and inputs go by their names.
        """
        index = [role.name for role in self.declared_roles].index(of)

        def register(rule: Rule) -> Rule:
            self.rules.by_input[index], self.formulas[index] = rule, formula
            return rule

        return register

    def gradients(self, formula: str) -> Callable[[Rule], Rule]:
        """Register one `rule(op, g)` that returns a gradient, or None, for every input."""

        def register(rule: Rule) -> Rule:
            self.rules.joint, self.formulas[None] = rule, formula
            return rule

        return register

    def infer_outputs(self, inputs: Sequence[Any], attrs: dict[str, Any]) -> list[Spec]:
        """Check the dtypes of `inputs`, and run the shape rule."""
        shared = None
        for x, role in zip(inputs, self.roles(len(inputs))):
            if role.kind != "T":
                _check_role(role, x.dtype)
            elif shared is None:
                shared = x.dtype
            elif x.dtype is not shared and x.dtype != shared:
                raise _mixed(shared, x.dtype)
        if self.accepts is not None and shared is not None and shared not in self.accepts:
            raise TypeError(
                f"it does not work on {shared.name}.\n"
                f"Use tf.cast(x, tf.{self.accepts[0].name}), or write 1.0 in place of 1."
            )
        specs = self.infer(*inputs, **attrs)
        return [specs] if isinstance(specs, Spec) else specs

    # What `minitf_c.dispatch` calls.

    apply = apply

    def new_routine(self, attrs: dict[str, Any], input_count: int) -> OpRoutine:
        """This op with its attributes, ready to be bound to shapes."""
        roles = enumerate(self.roles(input_count))
        return OpRoutine(self, attrs, tuple(i for i, role in roles if role.name in self.static))

    def failure(self, error: Exception, inputs: Sequence[Any]) -> Exception:
        """The error to raise when an eager call fails."""
        return messages.run_time_error(
            error, messages.explain(error, self.type, inputs, users_line())
        )

    def __repr__(self) -> str:
        return f"<op {self.type}>"


def _mixed(first: DType, second: DType) -> TypeError:
    hint = "Dtypes are never mixed silently. Use tf.cast on one of them."
    if {first, second} == {dtypes.float32, dtypes.float64}:
        hint = "NumPy makes float64 unless told otherwise. Use tf.cast(x, tf.float32)."
    return TypeError(
        f"the inputs must have one dtype, but {first.name} meets {second.name}.\n{hint}"
    )


def _check_role(role: Role, dtype: DType) -> None:
    allowed = ("int32", "int64") if role.kind == "int" else (role.kind,)
    if role.kind != "any" and dtype.name not in allowed:
        raise TypeError(
            f"`{role.name}` must be {' or '.join(allowed)}, not {dtype.name}.\n"
            f"Use tf.cast({role.name}, tf.{allowed[0]})."
        )


def define_op(type: str, inputs: str, **definition: Any) -> OpDef:
    """Add an op to the registry.

    Args:
        type: TensorFlow's name for it.
        inputs: Their names, as in "x y" or "*values axis:int". See `Role` for what follows a colon.
        infer: The shape rule: from a `Spec` for each input to one, or a list, for the outputs.
            It raises ValueError with the cause. Given real shapes, it must check all that the
            native kernel relies on.
        reference: The same op on NumPy arrays. It returns a list if there are several outputs.
        native: From the inputs' real specs to a `Native`: a kernel's name and parameters.
        accepts: The dtypes that T may be. All, by default.
        static: The inputs whose values `infer` and `native` may ask for, with `known_value`.
        differentiable: False marks an op that has no gradient on purpose.
        stateful: It reads or changes something besides its inputs, so it is never optimised away.
        moves_elements: It only rearranges, so it can be run on a partly known shape vector.
        reads_shape_only: It looks at its one input's shape and not at the elements.
    """
    hooks.OPS[type] = OpDef(type, inputs, **definition)
    return hooks.OPS[type]
