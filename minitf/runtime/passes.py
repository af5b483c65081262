"""The passes of a plan, and what a pass of your own needs. `plan/passes/` has their code."""

from minitf.runtime.plan.draft import Draft, Slot, Step
from minitf.runtime.plan.passes import PASSES, choose_passes

__all__ = ["PASSES", "Draft", "Slot", "Step", "choose_passes"]
