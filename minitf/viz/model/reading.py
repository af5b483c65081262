"""Read a program as a lesson would: leave the bookkeeping out, and name and number the rest.

An Identity or a variable's read only passes a value on, a scalar constant is written inside its op,
an axis or a shape is not worth a box, and a loop's counter is summed up by its condition.
"""

import collections
import functools
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from minitf.control_flow.primitives import Enter, Exit, LoopCond, Merge, Switch
from minitf.core import messages, uncaptured, walk
from minitf.ops.array.creation import Const
from minitf.ops.array.identity import Identity
from minitf.ops.array.ranges import Range
from minitf.ops.array.slicing import StridedSlice
from minitf.ops.linalg.matmul import MatMul
from minitf.ops.math.arithmetic import AddV2, Mul, RealDiv, Sub
from minitf.ops.math.cast import Cast
from minitf.ops.math.powers import Pow, Square
from minitf.ops.state.variable_ops import ReadVariableOp
from minitf.viz.model import notation
from minitf.viz.model.names import CARRIERS, distinct_names, is_loop_merge, users_names
from minitf.viz.model.scene import Tile, bold, typed
from minitf.viz.model.scopes import Path, scope_paths, shared_levels
from minitf.viz.model.tiles import tile_of
from minitf.viz.record.program import Program, is_input, type_of

_LONGEST_EXPRESSION = 44
_LONGEST_IN_A_ROW = 16
_MOST_OPS_IN_A_FORMULA = 10


class Reading:
    """The `ops` that are worth showing, and the words for them. `keep` is always shown."""

    def __init__(self, program: Program, raw: bool = False, keep: Collection[Any] = ()) -> None:
        self.program, self.raw, self._keep = program, raw, keep
        self.shows_dtypes = False
        self._given = users_names(program)
        self._sources = {id(x) for x in program.sources}
        self._ends = {id(x) for x in program.targets + program.sources}
        self.operands: dict[Any, list[tuple[int, Any]]] = {}  # op -> (position, tensor) per arrow
        self._walk()
        self.ops = [op for op in program.ops if op in self.operands]
        computing = [op for op in self.ops if not is_input(op)]
        self.number = {op: i + 1 for i, op in enumerate(computing)}
        self.readers = collections.defaultdict(list)  # id(tensor) -> (op, position) per arrow
        for op in self.ops:
            for i, x in self.operands[op]:
                self.readers[id(x)].append((op, i))
        self._names = self._choose_names()

    # Which ops are shown

    def _walk(self) -> None:
        program = self.program
        ends = [program.producer(self.resolve(x)) for x in program.targets + program.sources]
        walk(
            [*ends, *program.effects, *self._keep, *(program.ops if self.raw else ())], self._visit
        )

    def _visit(self, op: Any) -> list[Any]:
        self.operands[op] = self._arrows_into(op)
        return [self.program.producer(x) for _, x in self.operands[op]] + self.waits_for(op)

    def _arrows_into(self, op: Any) -> list[tuple[int, Any]]:
        arrows = []
        for i, x in enumerate(() if is_input(op) else op.inputs):
            x = self.resolve(x)
            if self.raw or self.program.producer(x) in self._keep or not self._is_inside(op, i, x):
                arrows.append((i, x))
        return arrows

    def _is_inside(self, op: Any, position: int, x: Any) -> bool:
        """Is this input written in the op's own box, or left out?"""
        if self.is_literal(x) or self.is_setting(op, position):
            return True
        return op.is_a(Switch) and position == 1 and op.inputs[1].op.is_a(LoopCond)

    def is_setting(self, op: Any, position: int) -> bool:
        """Whether this input is only an axis or a shape."""
        if op.inputs[position].dtype.name not in ("int32", "int64") or op.is_a(Range):
            return False
        role = op.op_def.roles(len(op.inputs))[position].name
        return role in op.op_def.static.split() or role.endswith("shape")

    def is_literal(self, x: Any) -> bool:
        """Whether `x` is a nameless scalar constant."""
        x = uncaptured(x) if self.program.graph else x
        op = self.program.producer(x)
        if not op.is_a(Const, None) or x.shape.sizes != () or x.dtype.is_handle:
            return False
        return id(x) not in self._given and id(x) not in self._ends

    def passes_on(self, op: Any) -> bool:
        """Whether `op` is left out because it only passes its input on."""
        if not op.is_a(Identity, ReadVariableOp) or self.raw or op in self._keep:
            return False
        if id(op.outputs[0]) in self._sources or getattr(op, "name", "").endswith("/unchanged"):
            return False
        return not self.waits_for(op)

    def resolve(self, x: Any) -> Any:
        """The tensor that is shown for `x`."""
        while self.passes_on(op := self.program.producer(x)):
            x = op.inputs[0]
        return x

    def waits_for(self, op: Any) -> list[Any]:
        """The control inputs of `op`, less those that only tie it to its loop or branch."""
        others = getattr(op, "control_inputs", [])
        if self.raw or self.program.graph is None:
            return others
        # A constant that is written inside `op` has no box, so `op` shows what that waits for.
        waiting = [x for x in op.inputs if x.op.control_inputs]
        inside = [x.op for x in waiting if self.is_literal(x) and x.op not in self._keep]
        shown = {other for x in waiting if x.op not in inside for other in x.op.control_inputs}
        inherited = [x for const in inside for x in const.control_inputs if x not in shown]
        others = list(dict.fromkeys(others + inherited))
        return [x for x in others if x.context is None or x not in x.context.pivots]

    # Scopes

    @functools.cached_property
    def paths(self) -> dict[Any, Path]:
        """The user's scopes, layers and functions around each op that computes."""
        return scope_paths(self.program)

    def full_name(self, op: Any) -> str:
        """The op's name behind its scopes. An entry of a tape has only those."""
        name = getattr(op, "name", "")
        return "/".join([*self.paths[op], name.rpartition("/")[2]]) if op in self.paths else name

    def sublayers(self, ops: list[Any], of_first: bool = False) -> list[str]:
        """The outermost scopes that divide `ops`; or those that divide the first of them."""
        paths = [self.paths[op] for op in ops if op in self.paths]
        level = shared_levels(paths)
        if of_first:
            paths = [path for path in paths if path[: level + 1] == paths[0][: level + 1]]
            level = shared_levels(paths)
        return list(dict.fromkeys(typed(path[level]) for path in paths if len(path) > level))

    # Names

    def is_named(self, x: Any) -> bool:
        """Whether the user has given `x` a name."""
        return id(x) in self._given

    def _choose_names(self) -> dict[int, str]:
        program, given = self.program, self._given
        for op in program.ops:
            if id(op.outputs[0] if op.outputs else None) in given and self.passes_on(op):
                given.setdefault(id(self.resolve(op.outputs[0])), given[id(op.outputs[0])])
        targets = [self.resolve(y) for y in program.targets]
        fallback = {id(y): "y" for y in targets if not is_input(program.producer(y))}
        fallback.update({id(x): "x" for x in program.sources[:1] if id(x) not in fallback})
        own = [
            y
            for op in self.ops
            for i, y in enumerate(op.outputs)
            if (not op.is_a(*CARRIERS) or id(y) in fallback)
            and (i == 0 or id(y) in self.readers or id(y) in fallback)
        ]
        return distinct_names(own, given, fallback)

    def name(self, x: Any) -> str:
        """What `x` is called; for a constant with no name, its value."""
        while id(x) not in self._names:
            op = self.program.producer(x)
            if not op.is_a(*CARRIERS) and x is not op.outputs[0]:
                position = next(i for i, y in enumerate(op.outputs) if y is x)
                return f"{self.name(op.outputs[0])}{'′' * min(position, 3)}"
            if not op.is_a(*CARRIERS):
                is_constant = op.is_a(Const, None)
                values = self.program.values(x) if is_constant else None
                return self._given.get(id(x)) or (notation.written(values[0]) if values else "…")
            x = op.inputs[0]
        return self._names[id(x)]

    def heading(self, op: Any) -> str:
        """As in "#2 Mul"."""
        if is_input(op):
            is_variable = op.outputs[0].dtype.is_handle
            return "Variable" if is_variable else "Const" if op.is_a(Const) else "Input"
        badge = f"#{self.number[op]} " if op in self.number else ""
        return badge + notation.short_type(op.type)

    def label(self, op: Any) -> str:
        """One word for `op` that no other op has: its result's name, or else its heading."""
        op = self.program.producer(self.resolve(op.outputs[0])) if self.passes_on(op) else op
        has_name = op.outputs and id(op.outputs[0]) in self._names and not is_loop_merge(op)
        return self.name(op.outputs[0]) if has_name else self.heading(op)

    # Values

    def value(self, x: Any) -> str | None:
        """The value of `x`, or of each of its trips, if it is known and short."""
        values = self.program.values(x)
        if not values or not notation.is_small(values[0]):
            return None
        if getattr(x, "outer", None) is not None and x.op.is_a(Enter):
            values = values if x.outer.context is not None else values[:1]
        if id(x) in self._backward_trips:
            values = values[::-1]
        return notation.series(values) if len(values) == 1 or values[0].size <= 3 else None

    @functools.cached_property
    def _backward_trips(self) -> set[int]:
        """The gradients inside a loop. They are made last trip first, but listed as values are."""
        visits = self.program.backward.visits if self.program.backward else []
        grads = [g for visit in visits for g in (*visit.grads, *visit.partials)]
        return {id(g) for g in grads if getattr(g, "context", None) is not None}

    def tile(self, x: Any, like: Any = None, by_trip: bool = False) -> Tile | None:
        """The picture of `x`, the first time that it had a value; of a gradient, the last time.

        `like` is the tensor whose gradient it is. `by_trip` gives a vector a row for each trip.
        """
        values = self.program.values(x)
        if not values or not isinstance(values[0], np.ndarray):
            return None
        value = values[0 if like is None else -1]
        are_vectors = {getattr(trip, "shape", ()) for trip in values} == {np.shape(value)[:1]}
        if by_trip and len(values) > 1 and are_vectors and np.ndim(value):
            value = np.stack(values[:: 1 if like is None else -1])
        return tile_of(value, self.layout_of(getattr(value, "shape", ())))

    def layout_of(self, shape: tuple[int, ...]) -> str | None:
        """Whether a convolution or a pooling takes such a shape for an "image" or a "kernel"."""
        return self._layouts.get(shape) or self._layouts.get(shape[:3]) if len(shape) == 4 else None

    @functools.cached_property
    def _layouts(self) -> dict[Any, str]:
        found = {}
        for op in self.ops:
            if op.attrs and {"padding", "strides"} <= op.attrs.keys():
                shapes = [tuple(self.program.dims(x) or ()) for x in (*op.outputs, *op.inputs)]
                found.update({shape[:3]: "image" for shape in shapes[:2]})
                found.update({shape: "kernel" for shape in shapes[2:3] if shape not in shapes[:2]})
        return found

    def shown(self, x: Any) -> str:
        """The value of `x`, or else its shape."""
        if x.dtype.is_list:
            return "list"
        return self.value(x) or self.form(x)

    def form(self, x: Any) -> str:
        """The shape of `x`, behind its dtype if that is wanted."""
        dtype = f"{(x.dtype.element or x.dtype).name} " * self.shows_dtypes
        return dtype + notation.shape(self.program.dims(x))

    def in_brief(self, x: Any) -> str:
        """The same, for a row among many: a long value gives way to its shape."""
        text, dims = self.shown(x), self.program.dims(x)
        return text if len(text) <= _LONGEST_IN_A_ROW or not dims else self.form(x)

    def stated(self, left: str, x: Any, strong: bool = True) -> str:
        """`left`, followed by "= 49" or by a shape."""
        value = self.value(x)
        if value is None:
            return left if self.program.dims(x) == () else f"{left}  {self.shown(x)}"
        return f"{left} = {bold(value) if strong else value}"

    def is_dead(self, op: Any) -> bool:
        """Whether the run passed `op` by every time."""
        return bool(op.outputs) and all(self.program.runs.get(id(y)) == [] for y in op.outputs)

    # Formulas

    def expression(self, op: Any, word: Any = None) -> str:
        """What `op` computes, from the names of its inputs, or from what `word` gives for each."""
        operands = [
            (word or self.name)(x) for i, x in enumerate(op.inputs) if not self.is_setting(op, i)
        ]
        for i, flags in enumerate([("transpose_a", "adj_x"), ("transpose_b", "adj_y")]):
            if any(op.attrs.get(flag) for flag in flags):
                operands[i] += "ᵀ"
        if op.is_a(Cast):
            operands.append(op.outputs[0].dtype.name)
        if op.is_a(StridedSlice):
            bounds = [self.program.values(x) for x in op.inputs[1:]]
            return f"{operands[0]}[{notation.subscripts(bounds, op.attrs)}]"
        return notation.applied(op.type, operands)

    def equation(self, op: Any) -> str:
        """As in "a = x · x"."""
        if op.is_a(*CARRIERS):
            own = [self.name(y) for y in op.outputs if id(y) in self._names]
            return " = ".join([*own, self.name(op.inputs[0])])
        named = [self.name(y) for y in op.outputs if id(y) in self._names]
        results = ", ".join(notation.shortened(named))
        return f"{results} = {self.expression(op)}" if results else self.expression(op)

    def result(self, op: Any) -> Any:
        """The output whose value can follow the equation of `op`; None if it has several."""
        named = [y for y in op.outputs if id(y) in self._names]
        return op.outputs[0] if op.outputs and len(named) <= 1 else None

    def inlined(self, x: Any, levels: int = 6) -> str | None:
        """`x` as one expression of the inputs and loop variables, if that is short."""
        op = self.program.producer(x)
        if is_input(op) or is_loop_merge(op):
            return self.name(x)
        if levels == 0 or op.is_a(Merge, Exit) or len(op.inputs) > 3:
            return None
        if op.is_a(*CARRIERS):
            return self.inlined(op.inputs[0], levels - 1)
        parts = {id(operand): self.inlined(operand, levels - 1) for operand in op.inputs}
        if None in parts.values():
            return None
        text = self.expression(op, lambda x: self._operand(op, x, parts[id(x)] or ""))
        return text if len(text) <= _LONGEST_EXPRESSION else None

    def formula(
        self, y: Any, ops: Collection[Any], word: Callable[[Any], str] | None = None
    ) -> str | None:
        """`y` as one expression of what comes into `ops`, if that is short."""
        inside, name = set(ops), word or self.name

        def written(x: Any, levels: int) -> str:
            x = self.resolve(x)
            op = self.program.producer(x)
            if op not in inside or is_input(op):
                return name(x)
            if levels == 0 or op.is_a(Merge, Exit):
                return "…" * _LONGEST_EXPRESSION
            if op.is_a(*CARRIERS):
                return written(op.inputs[0], levels - 1)

            def operand(x: Any) -> str:
                is_inner = self.program.producer(self.resolve(x)) in inside
                text = written(x, levels - 1)
                return self._operand(op, x, text) if is_inner else text

            return self.expression(op, operand)

        if len(ops) == 1 and not (op := self.program.producer(y)).is_a(*CARRIERS):
            return self.expression(op, name)
        text = written(y, 6) if len(ops) <= _MOST_OPS_IN_A_FORMULA else ""
        return text if 0 < len(text) <= _LONGEST_EXPRESSION else None

    def _operand(self, op: Any, x: Any, text: str) -> str:
        inner = self.program.producer(self.resolve(x))
        binds_tighter = inner.is_a(Square) and not op.is_a(Square, Pow)
        is_product = inner.is_a(Mul, RealDiv, MatMul, Pow)
        binds_tighter |= is_product and op.is_a(AddV2, Sub)
        chained = x is op.inputs[0] and inner.op_def is op.op_def and op.is_a(Mul, AddV2)
        needs_brackets = notation.is_operator(op.type) and notation.is_operator(type_of(inner))
        return f"({text})" if needs_brackets and not binds_tighter and not chained else text

    def details(self, op: Any) -> str:
        """All that there is to say about `op`, for a click on its box."""
        lines = [f"{self.heading(op)} '{op.name}'" if self.program.graph else self.heading(op)]
        for word, tensors in (("in", op.inputs), ("out", op.outputs)):
            for x in tensors[:8]:
                form = f"{(x.dtype.element or x.dtype).name} {notation.shape(self.program.dims(x))}"
                lines.append(f"  {word}: {self.stated(self.name(x), x, False)}   ({form})")
        if getattr(op, "device", ""):
            lines.append(f"  device: {op.device}")
        if op.origin is not None:
            lines.append(f"  created at {messages.describe_origin(op.origin)}")
        return "\n".join(map(typed, lines))
