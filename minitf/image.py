"""`tf.image`: resizing, cropping, flipping and colours."""

from minitf.ops.images import ResizeMethod, resize

__all__ = ["ResizeMethod", "resize"]
