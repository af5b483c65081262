"""`tf.image`: resizing, cropping, flipping and colours."""

from minitf.core import on_first_use as _on_first_use
from minitf.ops.image.colours import (
    adjust_brightness,
    adjust_contrast,
    adjust_hue,
    adjust_saturation,
    convert_image_dtype,
    grayscale_to_rgb,
    hsv_to_rgb,
    per_image_standardization,
    random_brightness,
    random_contrast,
    random_hue,
    random_saturation,
    rgb_to_grayscale,
    rgb_to_hsv,
    total_variation,
)
from minitf.ops.image.geometry import (
    ResizeMethod,
    central_crop,
    crop_to_bounding_box,
    flip_left_right,
    flip_up_down,
    pad_to_bounding_box,
    random_crop,
    random_flip_left_right,
    random_flip_up_down,
    resize,
    resize_with_crop_or_pad,
    rot90,
    transpose,
)

__all__ = [name for name in dir() if not name.startswith("_")]
__getattr__ = _on_first_use(
    __name__,
    {
        "minitf.io": "decode_image decode_jpeg decode_png encode_jpeg encode_png",
        "minitf.ops.image.stateless": "stateless_random_brightness stateless_random_contrast"
        " stateless_random_crop stateless_random_flip_left_right stateless_random_flip_up_down",
    },
)
