"""Another name for `minitf.autograph`, which released programs import."""

from minitf.tracing.autograph import convert, do_not_convert, to_code

__all__ = ["convert", "do_not_convert", "to_code"]
