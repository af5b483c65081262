"""Read a value where it is made, instead of through ops that only hand it on.

Identity, StopGradient and the Enter of a loop invariant compute nothing. Their readers take over
their input, and their guards with it.
"""

from minitf.control_flow.primitives import Enter, Exit, NextIteration
from minitf.runtime.plan.draft import Draft, Slot, Step
from minitf_c.executor import Opcode


def _only_hands_on(step: Step) -> bool:
    if step.is_a(Enter):
        return step.attrs["is_constant"]
    return step.opcode == Opcode.FORWARD and not step.is_a(Exit, NextIteration)


def _needed(guards: list[Slot], inputs: list[Slot], switch_of: dict[Slot, Step]) -> list[Slot]:
    """The guards that could be dead while all `inputs` are live."""

    def side(slot: Slot) -> tuple[Slot, int]:
        return switch_of[slot].inputs[1], switch_of[slot].outputs.index(slot)

    def is_implied(guard: Slot) -> bool:
        # A pivot only says which way a predicate went, and so does any input from that side.
        switch = switch_of.get(guard)
        is_pivot = switch is not None and switch.inputs[0] is switch.inputs[1] and not switch.guards
        return is_pivot and side(guard) in [side(slot) for slot in inputs if slot in switch_of]

    return [
        g for g in dict.fromkeys(guards) if g.may_be_dead and g not in inputs and not is_implied(g)
    ]


def skip_identities(steps: Draft) -> list[Step]:
    """Bypass the steps that only hand a value on. `drop_unused` then removes them."""
    source: dict[Slot, Step] = {}
    switch_of: dict[Slot, Step] = {}

    def bypass(slot: Slot, guards: list[Slot] | None) -> Slot:
        step = source.get(slot)
        if step is None or (step.guards and guards is None):
            return slot
        if guards is not None:
            guards += step.guards
        return step.inputs[0]

    for step in steps:
        if step.guards or not source.keys().isdisjoint(step.inputs):
            # A Merge runs whatever is dead, so a guard would mean nothing to it.
            guards: list[Slot] | None = None if step.opcode == Opcode.MERGE else []
            step.inputs = [bypass(slot, guards) for slot in step.inputs]
            if guards is not None:
                guards += [bypass(slot, guards) for slot in step.guards]
                step.guards = _needed(guards, step.inputs, switch_of)
        if _only_hands_on(step):
            source[step.outputs[0]] = step
        elif step.opcode == Opcode.SWITCH:
            switch_of.update(dict.fromkeys(step.outputs, step))
    steps.fetches = [bypass(slot, None) for slot in steps.fetches]
    return steps
