"""Image files, which Pillow decodes and encodes."""

import io
from typing import Any

import numpy as np

from minitf.core import (
    DTypeLike,
    Tensor,
    TensorLike,
    TensorSpec,
    as_dtype,
    convert_to_tensor,
    dtypes,
)
from minitf.io.content.in_python import as_text, in_python, objects
from minitf.ops.image.colours import convert_image_dtype

_FORMATS = ("JPEG", "PNG", "GIF", "BMP")
_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}


def pixels_of(content: bytes, channels: int, all_frames: bool = False) -> np.ndarray:
    """An image as (height, width, channels), of uint8 or uint16. 0 keeps its own channels."""
    from PIL import Image, ImageSequence

    try:
        with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
            if image.format != "GIF":
                return _pixels(image, channels)
            if not all_frames:
                return _pixels(image, channels or 3)
            return np.stack([_pixels(x, channels or 3) for x in ImageSequence.Iterator(image)])
    except Image.UnidentifiedImageError:
        raise ValueError(f"{content[:12]!r}... is none of {', '.join(_FORMATS)}.") from None
    except (OSError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
        raise ValueError(f"the image cannot be read: {error}") from None


def _pixels(image: Any, channels: int) -> np.ndarray:
    if image.mode.startswith("I"):  # Gray in 16 bits, which Pillow would clip and not scale.
        gray = np.asarray(image).astype(np.uint16)
        planes = [gray] * (3 if channels > 2 else 1) + [gray * 0 + 65535] * (channels in (2, 4))
        return np.stack(planes, -1)
    has_alpha = "A" in image.mode or "transparency" in image.info
    count = channels or (1 if image.mode in ("1", "L", "LA") else 3) + has_alpha
    return np.atleast_3d(image.convert(_MODES[count]))


def _decode(contents: TensorLike, channels: int, dtype: Any, all_frames: bool, name: Any) -> Tensor:
    if channels not in (0, 1, 2, 3, 4):
        raise ValueError(f"An image has 1 to 4 channels, or 0 for its own; not {channels}.")
    dtype = as_dtype(dtype)

    def decode(content: np.ndarray) -> np.ndarray:
        return convert_image_dtype(pixels_of(content.item(), channels, all_frames), dtype).numpy()

    spec = TensorSpec(None if all_frames else [None, None, channels or None], dtype)
    return in_python("decode_image", decode, [as_text(contents)], spec, name)


def decode_image(
    contents: TensorLike,
    channels: int | None = None,
    dtype: DTypeLike = dtypes.uint8,
    name: str | None = None,
    expand_animations: bool = True,
) -> Tensor:
    """The pixels of a JPEG, PNG, BMP or GIF file. A GIF gets a first axis, for its frames."""
    return _decode(contents, channels or 0, dtype, expand_animations, name)


def decode_jpeg(contents: TensorLike, channels: int = 0, *, name: str | None = None) -> Tensor:
    """The pixels of an image file, as uint8 of shape (height, width, channels)."""
    return _decode(contents, channels, dtypes.uint8, False, name)


def decode_png(
    contents: TensorLike,
    channels: int = 0,
    dtype: DTypeLike = dtypes.uint8,
    name: str | None = None,
) -> Tensor:
    """The pixels of an image file, of shape (height, width, channels)."""
    return _decode(contents, channels, dtype, False, name)


def image_file(pixels: np.ndarray, kind: str, mode: str | None = None, **options: Any) -> bytes:
    """The bytes of a file of this `kind` that shows `pixels`."""
    from PIL import Image

    allowed = (1, 3) if kind == "JPEG" else tuple(_MODES)
    if pixels.ndim != 3 or pixels.shape[2] not in allowed or pixels.dtype != np.uint8:
        raise ValueError(
            f"a {kind} takes uint8 of shape (height, width, one of {allowed}),"
            f" not {pixels.dtype} of {pixels.shape}."
        )
    image, file = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels), io.BytesIO()
    image.convert(mode).save(file, kind, **options)
    return file.getvalue()


def _encode(image: TensorLike, kind: str, name: str | None, **options: Any) -> Tensor:
    return in_python(
        f"encode_{kind.lower()}",
        lambda pixels: objects([image_file(pixels, kind, **options)], ()),
        [convert_to_tensor(image, dtype_hint=dtypes.uint8)],
        TensorSpec([], dtypes.string),
        name,
    )


def encode_jpeg(
    image: TensorLike,
    format: str = "",
    quality: int = 95,
    progressive: bool = False,
    optimize_size: bool = False,
    chroma_downsampling: bool = True,
    *,
    name: str | None = None,
) -> Tensor:
    """The bytes of a JPEG file. `format` may be "grayscale" or "rgb"."""
    modes = {"": None, "grayscale": "L", "rgb": "RGB"}
    if format not in modes:
        raise ValueError(f"format is one of {list(modes)}, not {format!r}.")
    options = {"quality": quality, "progressive": progressive, "optimize": optimize_size}
    return _encode(
        image, "JPEG", name, mode=modes[format], subsampling=2 * chroma_downsampling, **options
    )


def encode_png(image: TensorLike, compression: int = -1, name: str | None = None) -> Tensor:
    """The bytes of a PNG file."""
    return _encode(image, "PNG", name, compress_level=compression)
