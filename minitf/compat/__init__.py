"""Old spellings, as a thin table over the one implementation."""

from minitf.compat import v1

__all__ = ["v1"]
