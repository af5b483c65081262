"""The plain data on which a student's parts and minitf agree.

Sockets and checkers go by the names of the fields, so a student's own classes serve as well.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np


class Op(NamedTuple):
    """`forward(*arrays)` gives `z`. `backward(g, z, *arrays)` gives a partial for each array."""

    name: str
    forward: Callable[..., Any]
    backward: Callable[..., Any]


@dataclass(eq=False, repr=False)
class Tensor:
    """A `value`, with the `op` that made it from `inputs`. A leaf has neither."""

    value: np.ndarray
    op: Op | None = None
    inputs: tuple[Tensor, ...] = ()

    def __repr__(self) -> str:
        value = f"of shape {self.value.shape}" if self.value.ndim else f"{self.value:.4g}"
        return f"<{self.op.name if self.op else 'leaf'} {value}>"


class Step(NamedTuple):
    """Apply `op` to the values in the slots `inputs`, and put the result in the slot `output`."""

    op: Op
    inputs: tuple[Hashable, ...]
    output: Hashable


class Plan(NamedTuple):
    """From values for the slots `feeds`, and the `constants`, the `steps` compute `results`."""

    feeds: list[Hashable]
    constants: dict[Hashable, np.ndarray]
    steps: list[Step]
    results: list[Hashable]

    def __str__(self) -> str:
        def listed(slots: Any) -> str:
            return ", ".join(map(str, slots))

        lines = [f"feed {listed(self.feeds)}"]
        for slot, value in self.constants.items():
            lines.append(f"{slot} = {np.array2string(np.asarray(value), threshold=6)}")
        lines += [f"{step.output} = {step.op.name}({listed(step.inputs)})" for step in self.steps]
        return "\n".join([*lines, f"return {listed(self.results)}"])
