"""The passes that make a plan faster, in the order in which they run.

None changes a result, beyond the rounding of a fused sum. Each can be switched off to see what it
buys: `tf.Session(passes=[...])`, or the environment variable MINITF_PASSES with names and commas.
"""

import os
from collections.abc import Callable, Iterable

from minitf.runtime.plan.draft import Draft
from minitf.runtime.plan.passes.drop_unused import drop_unused
from minitf.runtime.plan.passes.fold_constants import fold_constants
from minitf.runtime.plan.passes.fuse_elementwise import fuse_elementwise
from minitf.runtime.plan.passes.fuse_pooling import fuse_pooling
from minitf.runtime.plan.passes.fuse_products import fuse_products
from minitf.runtime.plan.passes.merge_duplicates import merge_duplicates
from minitf.runtime.plan.passes.skip_identities import skip_identities

__all__ = ["PASSES", "choose_passes"]

PASSES: dict[str, Callable[[Draft], None]] = {
    "skip_identities": skip_identities,
    "fold_constants": fold_constants,
    "merge_duplicates": merge_duplicates,
    "drop_unused": drop_unused,
    "fuse_products": fuse_products,
    "fuse_pooling": fuse_pooling,
    "fuse_elementwise": fuse_elementwise,
}


def choose_passes(names: Iterable[str] | None) -> list[Callable[[Draft], None]]:
    """The passes of these names, in their proper order. None means the default."""
    if names is None:
        names = filter(None, os.environ.get("MINITF_PASSES", ",".join(PASSES)).split(","))
    chosen = set(names)
    if unknown := chosen - set(PASSES):
        raise ValueError(f"There is no pass called {unknown.pop()!r}. There are {list(PASSES)}.")
    return [run for name, run in PASSES.items() if name in chosen]
