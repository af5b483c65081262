"""Data to learn from."""

from minitf.data.digits import load_digits

__all__ = ["load_digits"]
