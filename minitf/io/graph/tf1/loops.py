"""What the importer must know about the backward loops that TensorFlow 1 builds.

Such a loop gets its forward values from stacks, along no edge. It runs as it is. But a gradient
through it would miss those values, so its results are given a gradient rule that raises.
"""

from collections import defaultdict
from typing import Any, NoReturn

from minitf.core import Operation
from minitf.io.graph.nodes import Node, in_order
from minitf_c.node import Rules

GUARD = "/no_second_derivative"


def _refuse(op: Operation, g: Any) -> NoReturn:
    raise LookupError(
        f"'{op.inputs[0].op.name}' is a gradient that TensorFlow 1 built for a loop, which cannot "
        "be differentiated.\nCall tf.gradients on the forward loop, and then on that result."
    )


GUARD_RULES = Rules()
GUARD_RULES.joint, GUARD_RULES.takes_none = _refuse, True


def prepare_old_loops(nodes: dict[str, Node]) -> None:
    """Change `nodes` as minitf needs them, if they hold such loops."""
    if any(node.op in ("StackPopV2", "ControlTrigger") for node in nodes.values()):
        _drop_needless_triggers(nodes)
        _guard_backward_loops(nodes)


def _drop_needless_triggers(nodes: dict[str, Node]) -> None:
    """A ControlTrigger that waits for pops only orders parallel trips, and minitf has none."""
    needless = {
        node.name
        for node in nodes.values()
        if node.op == "ControlTrigger"
        and not any(nodes[name].op == "StackPushV2" for name in node.controls if name in nodes)
    }
    for name in needless:
        del nodes[name]
    for node in nodes.values():
        node.controls = [name for name in node.controls if name not in needless]


def _guard_backward_loops(nodes: dict[str, Node]) -> None:
    """Pass each result through an IdentityN with the forward loop's, so that gradients meet it."""
    frames: dict[str, tuple[str, ...]] = {}  # The loops around each node, outermost first.
    origin: dict[str, str] = {}  # Where a value was made, before Enters and Switches passed it on.
    exits: dict[tuple[str, ...], list[str]] = defaultdict(list)
    pushed_in: dict[str, tuple[str, ...]] = {}  # The outermost loop, by stack.
    popped_in: dict[str, tuple[str, ...]] = {}
    for node in in_order(nodes):
        around = max((frames.get(name, ()) for name in node.sources()), key=len, default=())
        first = origin.get(node.inputs[0][0], node.inputs[0][0]) if node.inputs else ""
        if node.op.endswith(("Enter", "Switch")):
            origin[node.name] = first
        if node.op.endswith("Enter"):
            around += (node.attr("frame_name"),)
        elif node.op.endswith("Exit"):
            exits[around].append(node.name)
            around = around[:-1]
        elif node.op in ("StackPushV2", "StackPopV2"):
            (pushed_in if node.op == "StackPushV2" else popped_in)[first] = around[:1]
        frames[node.name] = around
    forward_of = {loop: pushed_in[stack] for stack, loop in popped_in.items() if stack in pushed_in}
    guards = {
        name: Node(name + GUARD, "IdentityN", [(x, 0) for x in (name, *exits[forward])], [], {}, "")
        for backward, forward in forward_of.items()
        for name in exits[backward]
        if name + GUARD not in nodes
    }
    for node in nodes.values():
        node.inputs = [(name + GUARD if name in guards else name, at) for name, at in node.inputs]
    nodes.update({guard.name: guard for guard in guards.values()})


def forward_part(made: list[Operation]) -> list[Operation]:
    """The ops that are not TensorFlow 1's gradients, whose loops bend the rules of nesting."""
    backward: set[Operation] = set()
    for op in made:
        sources = [x.op for x in op.inputs] + op.control_inputs
        is_named = any(part.startswith("gradients") for part in op.name.split("/")[:-1])
        if is_named or not backward.isdisjoint(sources):
            backward.add(op)
    return [op for op in made if op not in backward]
