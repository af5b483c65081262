"""Define an op: its shape rule, NumPy reference, native kernel and gradient, side by side.

    Cube = define_op("Cube", "x", infer=lambda x: Spec(x.dtype, x.shape), reference=lambda x: x**3)

    @Cube.gradient("x", formula="g * 3 * x ** 2")
    def _(op, g):
        return g * 3 * op.inputs[0] ** 2

The result is callable: `Cube(a)` computes in eager mode and adds a node in graph mode. Inputs
are positional and attributes are keywords, both there and in `infer`, `reference` and `native`.
`tf.define_op` is a simpler front for this, in `autodiff/custom.py`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeVar

from minitf.core.apply import apply
from minitf.core.registry import OPS, SERVES_AS
from minitf.core.support import messages
from minitf.core.support.dtypes import DType
from minitf.core.support.roles import Role, check_dtypes, positions_read
from minitf.core.support.routine import Native, OpRoutine
from minitf.core.support.spec import Spec
from minitf_c.callers import users_line
from minitf_c.dispatch import Op

Rule = TypeVar("Rule", bound=Callable[..., Any])


@dataclass(eq=False, repr=False)
class OpDef(Op):
    """A type of op. Passes, files and pictures ask these fields what it is, and not its name."""

    type: str  # TensorFlow's name for it.
    inputs: str  # Their names and dtypes, as in "x y" or "*values axis:int". See `Role`.
    _: KW_ONLY
    # The shape rule: from a `Spec` for each input to one, or a list, for the outputs. It raises
    # ValueError with the cause. Given real shapes, it must check all that the kernel relies on.
    infer: Callable[..., Spec | list[Spec]]
    reference: Callable[..., Any]  # The op on NumPy arrays. Several outputs come as a list.
    native: Callable[..., Native | None] | None = None  # From real specs to a kernel call.
    accepts: Sequence[DType] | None = None  # The dtypes that its inputs may share. All, if None.
    static: str = ""  # The inputs whose values `infer` and `native` may ask for.
    differentiable: bool = True  # False for an op that has no gradient on purpose.
    stateful: bool = False  # It reads or changes something besides its inputs.
    only_reads: bool = False  # It is stateful, but changes nothing.
    is_source: bool = False  # It brings a value in: a constant, a feed or a variable.
    is_random: bool = False  # It draws from a stream of random numbers.
    is_control_flow: bool = False  # What comes out depends on the trip, and on what is dead.
    is_elementwise: bool = False  # Each element of its output follows from one of each input.
    passes_on: bool = False  # Its output is its input.
    moves_elements: bool = False  # It only rearranges, so it can run on a partly known shape.
    reads_shape_only: bool = False  # It does not look at the elements of its one input.
    # For tangents: the inputs in which it is linear together, or in each one apart.
    linear_in: str = ""
    bilinear_in: str = ""
    tangent_rule: Callable[..., Any] | None = None
    batch_rule: Callable[..., Any] | None = None
    serves_as: str = ""  # See `registry.py`.
    defined_by: str = "minitf"  # Or "user", "distribute", or "files": only imports hold it.

    def __post_init__(self) -> None:
        self.is_pure = not (self.stateful or self.is_control_flow)  # Its inputs decide its outputs.
        self.has_effects = self.stateful and not (
            self.only_reads or self.is_source or self.is_random
        )
        self.formulas: dict[int | None, str] = {}
        self.rules.blocks = not self.differentiable
        words = self.inputs.split()
        self.declared_roles = roles = [Role(*word.lstrip("*").split(":")) for word in words]
        self.variadic = next((i for i, word in enumerate(words) if word[0] == "*"), None)
        self.takes_numbers = all(role.kind == "T" for role in roles)
        if self.variadic is None:
            self.int_inputs = tuple(i for i, role in enumerate(roles) if role.kind == "int")

    def gradient(self, of: str, formula: str, reads: str = "") -> Callable[[Rule], Rule]:
        """Register `rule(op, g)`, which gives the gradient of the input called `of`.

        Pictures show the `formula`. In it, `g` is the output's gradient, `z` is the output, and
        the inputs go by their names. A tape keeps only those that the rule `reads`.
        """

        def register(rule: Rule) -> Rule:
            index = self.index_of(of)
            self.rules.by_input[index], self.formulas[index] = rule, formula
            if reads or self.linear_in or self.bilinear_in:
                self.rules.reads[index] = positions_read(self, reads or formula)
            return rule

        return register

    def gradients(self, formula: str) -> Callable[[Rule], Rule]:
        """Register one `rule(op, g)` that returns a gradient, or None, for every input."""

        def register(rule: Rule) -> Rule:
            self.rules.joint, self.formulas[None] = rule, formula
            if self.linear_in:
                self.rules.reads[None] = positions_read(self, formula)
            return rule

        return register

    def tangent(self, rule: Rule) -> Rule:
        """Register `rule(op, *tangents)`, which gives the output's tangent. See `forward.py`."""
        self.tangent_rule = rule
        return rule

    def batch(self, rule: Rule) -> Rule:
        """Register `rule(op, batch)`, which does `op` for all examples. See `ops/batching.py`."""
        self.batch_rule = rule
        return rule

    def index_of(self, name: str) -> int:
        """The position of the input called `name`."""
        names = [role.name for role in self.declared_roles]
        if name not in names:
            raise ValueError(f"{self.type} has no input called {name!r}. It has {names}.")
        return names.index(name)

    def roles(self, count: int) -> list[Role]:
        """The role of each of `count` inputs."""
        roles, at = self.declared_roles, self.variadic
        if at is not None and count >= len(roles) - 1:
            return roles[:at] + [roles[at]] * (count - len(roles) + 1) + roles[at + 1 :]
        if count != len(roles):
            raise TypeError(f"{self.type} takes {len(roles)} inputs, not {count}.")
        return roles

    def infer_outputs(self, inputs: Sequence[Any], attrs: dict[str, Any]) -> list[Spec]:
        """Check the dtypes of `inputs`, and run the shape rule."""
        check_dtypes(inputs, self.roles(len(inputs)), self.accepts)
        specs = self.infer(*inputs, **attrs)
        return [specs] if isinstance(specs, Spec) else specs

    # What `minitf_c/dispatch.pyx` and `eager.pyx` call.

    apply = apply

    def new_routine(self, attrs: dict[str, Any], input_count: int) -> OpRoutine:
        """This op with its attributes, ready to be bound to shapes."""
        roles, static = enumerate(self.roles(input_count)), self.static.split()
        return OpRoutine(self, attrs, tuple(i for i, role in roles if role.name in static))

    def failure(self, error: Exception, inputs: Sequence[Any]) -> Exception:
        """The error to raise when an eager call fails."""
        message = messages.explain(error, self.type, inputs, users_line())
        return messages.run_time_error(error, message)

    def register(self) -> Any:
        """Add it to the registry, and return it."""
        OPS[self.type] = self
        if self.serves_as:
            SERVES_AS[self.serves_as] = self
        return self

    def __repr__(self) -> str:
        return f"<op {self.type}>"


def define_op(type: str, inputs: str, **fields: Any) -> OpDef:
    """Make an `OpDef` with these fields, and add it to the registry."""
    return OpDef(type, inputs, **fields).register()
