"""`tf.autograph`: the source converter of `tf.function`."""

from minitf.tracing.autograph import convert, do_not_convert, to_code

__all__ = ["convert", "do_not_convert", "to_code"]
