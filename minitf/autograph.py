"""`tf.autograph`: the source converter of `tf.function`."""

from types import SimpleNamespace

from minitf.tracing.autograph import convert, do_not_convert, to_code
from minitf.tracing.autograph.loops import LoopOptions

__all__ = ["convert", "do_not_convert", "experimental", "to_code"]

experimental = SimpleNamespace(set_loop_options=LoopOptions, do_not_convert=do_not_convert)
