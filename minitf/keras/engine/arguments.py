"""Keras's arguments that minitf lacks, or that it once took in another order."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

# Options that minitf lacks, with the values at which they do nothing. Keras's files spell them out.
NEUTRAL: dict[str, tuple[Any, ...]] = {
    "data_format": (None, "channels_last"),
    "axis": (-1,),
    "label_smoothing": (0,),
    "fill_mode": ("constant",),
    "fill_value": (0,),
    "zipped": (None, True),
    **dict.fromkeys(
        """lora_rank lora_alpha quantization_config sliding_window use_gate renorm renorm_clipping
        sparse ragged optional tensor input_tensor time_major rms_scaling input_axes output_axes
        use_ema loss_scale_factor gradient_accumulation_steps max_shard_size layer_range
        overwrite_with_gradient write_images write_steps_per_second embeddings_freq
        embeddings_metadata multi_label num_labels label_weights
        pad_to_aspect_ratio antialias""".split(),  # noqa: SIM905
        (None, False),
    ),
}
# These cannot change a result here, or only matter beside one of the above.
HINTS = {
    *("autocast", "aggregation", "synchronized", "use_cudnn", "flash_attention", "implementation"),
    *("renorm_momentum", "ema_momentum", "ema_overwrite_frequency", "auto_scale_loss"),
    *("jit_compile", "is_legacy_optimizer", "positions", "rebuild", "free_memory"),
    "fn",  # Keras 2 names the function of a loss in its config.
}


def check_unused(owner: object, options: Mapping[str, Any]) -> None:
    """Raise unless leaving out each of `options` changes nothing."""
    name = owner if isinstance(owner, str) else type(owner).__name__
    for key, value in options.items():
        if key not in NEUTRAL and key not in HINTS:
            raise TypeError(f"{name} got an unexpected keyword argument '{key}'.")
        if key in NEUTRAL and value not in NEUTRAL[key]:
            hint = " Begin with Permute((2, 3, 1))." if key == "data_format" else ""
            raise NotImplementedError(
                f"minitf's {name} cannot do {key}={value!r}, only {NEUTRAL[key][-1]!r}.{hint}"
            )


def also_in_order(names: str, when: Callable[..., bool]) -> Callable[[Function], Function]:
    """Let a method take its positional arguments as `names` too, `when` their values say so.

    `when` gets the positional arguments, with None for those that are left out.
    """
    order = names.split()

    def decorate(method: Any) -> Any:
        @functools.wraps(method)
        def either_way(self: Any, *args: Any, **kwargs: Any) -> Any:
            if len(args) <= len(order) and when(*args, *[None] * (len(order) - len(args))):
                return method(self, **dict(zip(order, args)), **kwargs)
            return method(self, *args, **kwargs)

        vars(either_way)["other_order"] = order
        return either_way

    return decorate
