"""The passes that make a plan faster. A pass is a function from the steps to the steps to keep.

None changes a result, beyond the rounding of a fused sum. Each can be switched off to see what it
buys: `tf.Session(passes=[...])`, or the environment variable MINITF_PASSES with names and commas.
"""

import os
from collections.abc import Callable, Iterable

from minitf.runtime.plan.draft import Draft, Step
from minitf.runtime.plan.passes.drop_unused import drop_unused
from minitf.runtime.plan.passes.fold_constants import fold_constants
from minitf.runtime.plan.passes.fuse_elementwise import fuse_elementwise
from minitf.runtime.plan.passes.fuse_pooling import fuse_pooling
from minitf.runtime.plan.passes.fuse_products import fuse_products
from minitf.runtime.plan.passes.fuse_row_updates import fuse_row_updates
from minitf.runtime.plan.passes.merge_duplicates import merge_duplicates
from minitf.runtime.plan.passes.skip_identities import skip_identities
from minitf.runtime.plan.passes.stay_small import stay_small

__all__ = ["PASSES", "choose_passes"]

Pass = Callable[[Draft], Iterable[Step]]

PASSES: dict[str, Pass] = {
    "skip_identities": skip_identities,
    "fold_constants": fold_constants,
    "merge_duplicates": merge_duplicates,
    "drop_unused": drop_unused,
    "stay_small": stay_small,
    "fuse_products": fuse_products,
    "fuse_pooling": fuse_pooling,
    "fuse_row_updates": fuse_row_updates,
    "fuse_elementwise": fuse_elementwise,
}


def choose_passes(chosen: Iterable[str | Pass] | None) -> list[Pass]:
    """The functions for these passes; None means the default.

    Those that are named run in their proper order, and a function runs where it is listed.
    """
    if chosen is None:
        chosen = filter(None, os.environ.get("MINITF_PASSES", ",".join(PASSES)).split(","))
    chosen = list(dict.fromkeys(chosen))
    if unknown := [item for item in chosen if not callable(item) and item not in PASSES]:
        raise ValueError(f"There is no pass called {unknown[0]!r}. There are {list(PASSES)}.")
    named = (run for name, run in PASSES.items() if name in chosen)
    return [item if callable(item) else next(named) for item in chosen]


def run_pass(improve: Pass, steps: Draft) -> None:
    """Let a pass change `steps`. What a user's pass gives back is checked."""
    kept, name = improve(steps), getattr(improve, "__name__", improve)
    if kept is None:
        raise TypeError(f"The pass '{name}' returned None. Return the steps to keep.")
    steps[:] = list(kept)
    if improve in PASSES.values():
        return
    filled = {*steps.feeds, *(slot for step in steps for slot in step.outputs)}
    for slot in steps.readers():
        if slot not in filled and slot.constant is None:
            raise ValueError(
                f"After the pass '{name}', no step computes '{slot.tensor.name}', which is still "
                "needed.\nKeep its step, or use steps.replace({its slot: another})."
            )
