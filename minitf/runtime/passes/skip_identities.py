"""Read a value where it is made, instead of through ops that only hand it on.

Identity, StopGradient and the Enter of a loop invariant compute nothing. Their readers take over
their input, and their guards with it.
"""

from minitf.runtime.steps import Draft, Slot, Step
from minitf_c.executor import Opcode


def _only_hands_on(step: Step) -> bool:
    if step.type == "Enter" and step.op is not None:
        return step.op.attrs["is_constant"]
    return step.opcode == Opcode.FORWARD and step.type not in ("Exit", "NextIteration")


def skip_identities(draft: Draft) -> None:
    """Bypass the steps that only hand a value on. `drop_unused` then removes them."""
    source: dict[Slot, Step] = {}

    def bypass(slot: Slot, guards: list[Slot] | None) -> Slot:
        step = source.get(slot)
        if step is None or (step.guards and guards is None):
            return slot
        if guards is not None:
            guards += step.guards
        return step.inputs[0]

    for step in draft.steps:
        if step.guards or not source.keys().isdisjoint(step.inputs):
            # A Merge runs whatever is dead, so a guard would mean nothing to it.
            guards: list[Slot] | None = None if step.opcode == Opcode.MERGE else []
            step.inputs = [bypass(slot, guards) for slot in step.inputs]
            if guards is not None:
                guards += [bypass(slot, guards) for slot in step.guards]
                step.guards = [
                    g for g in dict.fromkeys(guards) if g.mortal and g not in step.inputs
                ]
        if _only_hands_on(step):
            source[step.outputs[0]] = step
    draft.fetches = [bypass(slot, None) for slot in draft.fetches]
