import colorsys

import numpy as np

import minitf as tf
from op_examples import Example, floats, ints, raw

x, w, rgb = floats(2, 4, 5, 2), floats(2, 3, 2, 2), floats(3, 4, 3, low=0.1, high=0.9)
v1 = tf.compat.v1
CENTRES = {"align_corners": False, "half_pixel_centers": True}


def gradients_of(function):
    """The function's gradients for its inputs, which are ops of their own."""

    def gradients(*inputs):
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            loss = tf.square(function(*inputs))
        return tape.gradient(loss, inputs)

    return gradients


def conv2d(x, w):
    return tf.nn.conv2d(x, w, [2, 1], "SAME")


def depthwise(x, w):
    return tf.nn.depthwise_conv2d(x, w, [1, 2, 2, 1], "VALID")


def max_pool(x):
    return tf.nn.max_pool2d(x, 3, 2, "SAME")


def avg_pool(x):
    return tf.nn.avg_pool2d(x, 3, 2, "SAME")


def each_pixel(convert):
    return lambda image: np.apply_along_axis(lambda pixel: convert(*pixel), -1, image)


WINDOWED = [(conv2d, x / 2, w / 2), (depthwise, x / 2, w / 2), (max_pool, x), (avg_pool, x)]

EXAMPLES = [
    *[Example(f, *inputs) for f, *inputs in WINDOWED],
    *[Example(gradients_of(f), *inputs) for f, *inputs in WINDOWED],
    Example(gradients_of(gradients_of(max_pool)), x / 4),
    Example(v1.image.resize_nearest_neighbor, x, ints([8, 5]), truth=lambda x, _: x.repeat(2, 1)),
    Example(lambda x, size: tf.image.resize(x, size, "nearest"), rgb, ints([2, 7])),
    Example(
        tf.image.resize,
        x,
        ints([2, 5]),
        truth=lambda x, _: (x[:, ::2] + x[:, 1::2]) / 2,
        single=True,
    ),
    Example(lambda x: v1.image.resize_bilinear(x, [7, 3], align_corners=True), x, single=True),
    Example(raw("ResizeNearestNeighborGrad", **CENTRES), x, ints([3, 7])),
    Example(
        lambda g, x: raw("ResizeBilinearGrad", **CENTRES)(tf.cast(g, tf.float32), x),
        *[x, floats(2, 3, 7, 2)],
        single=True,
    ),
    Example(tf.image.flip_left_right, x, truth=lambda x: x[:, :, ::-1]),
    Example(tf.image.flip_up_down, rgb, truth=np.flipud),
    Example(tf.image.transpose, rgb, truth=lambda x: x.swapaxes(0, 1)),
    *[Example(tf.image.rot90, rgb, ints(k), truth=np.rot90) for k in (-1, 0, 1, 2)],
    Example(lambda x: tf.image.central_crop(x, 0.5), x, truth=lambda x: x[:, 1:3, 1:4]),
    Example(
        lambda x: tf.image.resize_with_crop_or_pad(x, 6, 1),
        rgb,
        truth=lambda x: np.pad(x[:, 1:2], [(1, 2), (0, 0), (0, 0)]),
    ),
    Example(tf.image.rgb_to_hsv, rgb, truth=each_pixel(colorsys.rgb_to_hsv)),
    Example(tf.image.hsv_to_rgb, rgb, truth=each_pixel(colorsys.hsv_to_rgb)),
    Example(tf.image.adjust_hue, rgb, 1 / 3, truth=lambda x, _: np.roll(x, 1, -1)),
    Example(
        lambda x: tf.image.adjust_saturation(x, 0),
        rgb,
        truth=lambda x: x.max(-1, keepdims=True) + 0 * x,
    ),
    Example(tf.image.adjust_contrast, rgb, 2.0, truth=lambda x, _: 2 * x - x.mean((0, 1))),
    Example(
        tf.image.per_image_standardization,
        rgb,
        truth=lambda x: (x - x.mean()) / x.std(),
        single=True,
    ),
    Example(
        tf.image.total_variation,
        rgb,
        truth=lambda x: sum(abs(np.diff(x, axis=a)).sum() for a in (0, 1)),
    ),
]
