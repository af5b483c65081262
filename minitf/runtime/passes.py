"""What a pass of your own needs, for `tf.Session(passes=...)`. `plan/passes/` has minitf's."""

from minitf.runtime.plan.draft import Draft, Slot, Step
from minitf.runtime.plan.passes import PASSES, choose_passes

__all__ = ["PASSES", "Draft", "Slot", "Step", "choose_passes"]
