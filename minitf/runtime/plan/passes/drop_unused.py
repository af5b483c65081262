"""Remove the identities and Switches that the other passes have left without a reader."""

from minitf.runtime.plan.draft import Draft, Step
from minitf_c.executor import Opcode


def drop_unused(steps: Draft) -> list[Step]:
    """Walk backwards, and drop each step that only hands on a value which nobody reads."""
    needed, kept = set(steps.fetches), []
    for step in reversed(steps):
        # A computation stays even so: it was asked for, and it may have an error to report.
        hands_on = step.opcode in (Opcode.FORWARD, Opcode.SWITCH)
        if not hands_on or not needed.isdisjoint(step.outputs):
            needed.update(step.inputs, step.guards)
            kept.append(step)
    return kept[::-1]
