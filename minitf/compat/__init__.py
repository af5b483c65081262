"""Aliases for old names, as a thin table over the one implementation."""

import minitf as v2
from minitf.compat import v1
from minitf.compat.aliases import importable_as

__all__ = ["v1", "v2"]

importable_as(f"{__name__}.v2", v2)
