"""The functions whose arguments version 2 has renamed or moved, each with its old list."""

from typing import Any

import minitf as v2
from minitf.compat.arguments import as_in_v1

_OLD_AXES = {"reduction_indices": "axis", "keep_dims": "keepdims"}
_REDUCE = "input_tensor axis keepdims name reduction_indices keep_dims"
_ARG = "input axis name dimension output_type"


def _with_data(check: Any, operands: str) -> Any:
    """An assertion that also takes `data`, which joins the message."""
    adapted = as_in_v1(check, f"{operands} summarize message name")

    def with_data(*args: Any, data: Any = None, **kwargs: Any) -> Any:
        count = len(operands.split())
        if len(args) > count and (isinstance(args[count], (list, tuple)) or len(args) > count + 3):
            kwargs |= zip(["summarize", "message", "name"], args[count + 1 :])
            args, data = args[:count], args[count]
        if data is not None:
            kwargs["message"] = " ".join(map(str, [kwargs.get("message") or "", *data])).strip()
        if check is v2.assert_rank:
            kwargs.pop("summarize", None)  # It shows no elements.
        return adapted(*args, **kwargs)

    vars(with_data).update(
        vars(adapted), old_order=f"{operands} data summarize message name".split()
    )
    with_data.__name__, with_data.__doc__ = check.__name__, check.__doc__
    return with_data


def _assertions(operands: str, names: str) -> dict[str, Any]:
    checks = [f"assert_{name}" for name in names.split()]
    return {name: _with_data(getattr(v2.debugging, name), operands) for name in checks}


DEBUGGING = {
    **_assertions("x y", "equal none_equal less less_equal greater greater_equal"),
    **_assertions("x", "positive negative non_positive non_negative"),
    **_assertions("x y rtol atol", "near"),
    **_assertions("x rank", "rank"),
    "assert_all_finite": as_in_v1(
        v2.debugging.assert_all_finite, "t msg name x message", t="x", msg="message"
    ),
}

MATH = {
    **{
        name: as_in_v1(getattr(v2, name), _REDUCE, **_OLD_AXES)
        for kind in ("all", "any", "logsumexp", "max", "mean", "min", "prod", "sum")
        for name in [f"reduce_{kind}"]
    },
    "argmax": as_in_v1(v2.argmax, _ARG, dimension="axis"),
    "argmin": as_in_v1(v2.argmin, _ARG, dimension="axis"),
    "confusion_matrix": as_in_v1(
        v2.math.confusion_matrix, "labels predictions num_classes dtype name weights"
    ),
    "count_nonzero": as_in_v1(
        v2.math.count_nonzero,
        "input_tensor axis keepdims dtype name reduction_indices keep_dims input",
        input_tensor="input",
        **_OLD_AXES,
    ),
    "in_top_k": as_in_v1(v2.math.in_top_k, "predictions targets k name"),
    "l2_normalize": as_in_v1(v2.math.l2_normalize, "x axis epsilon name dim", dim="axis"),
    "log_softmax": as_in_v1(v2.nn.log_softmax, "logits axis name dim", dim="axis"),
    "softmax": as_in_v1(v2.nn.softmax, "logits axis name dim", dim="axis"),
}

TOP = {
    "boolean_mask": as_in_v1(v2.boolean_mask, "tensor mask name axis"),
    "convert_to_tensor": as_in_v1(
        v2.convert_to_tensor,
        "value dtype name preferred_dtype dtype_hint",
        preferred_dtype="dtype_hint",
    ),
    "expand_dims": as_in_v1(v2.expand_dims, "input axis name dim", dim="axis"),
    "gather": as_in_v1(v2.gather, "params indices validate_indices name axis batch_dims"),
    "gather_nd": as_in_v1(v2.gather_nd, "params indices name batch_dims"),
    "get_variable": as_in_v1(
        v2.get_variable,
        "name shape dtype initializer regularizer trainable collections caching_device partitioner"
        " validate_shape use_resource custom_getter constraint synchronization aggregation",
    ),
    "gradients": as_in_v1(
        v2.gradients,
        "ys xs grad_ys name colocate_gradients_with_ops gate_gradients aggregation_method"
        " stop_gradients unconnected_gradients",
    ),
    "hessians": as_in_v1(
        v2.hessians, "ys xs name colocate_gradients_with_ops gate_gradients aggregation_method"
    ),
    "multinomial": as_in_v1(
        v2.random.categorical, "logits num_samples seed name output_dtype", output_dtype="dtype"
    ),
    "norm": as_in_v1(v2.norm, "tensor ord axis keepdims name keep_dims", keep_dims="keepdims"),
    "ones_like": as_in_v1(v2.ones_like, "tensor dtype name optimize", tensor="input"),
    "pad": as_in_v1(v2.pad, "tensor paddings mode name constant_values"),
    "reverse_sequence": as_in_v1(
        v2.reverse_sequence,
        "input seq_lengths seq_axis batch_axis name seq_dim batch_dim",
        seq_dim="seq_axis",
        batch_dim="batch_axis",
    ),
    "shape": as_in_v1(v2.shape, "input name out_type"),
    "size": as_in_v1(v2.size, "input name out_type"),
    "squeeze": as_in_v1(v2.squeeze, "input axis name squeeze_dims", squeeze_dims="axis"),
    "transpose": as_in_v1(v2.transpose, "a perm name conjugate"),
    "tuple": as_in_v1(v2.tuple, "tensors name control_inputs"),
    "variable_scope": as_in_v1(
        v2.variable_scope,
        "name_or_scope default_name values initializer regularizer caching_device partitioner"
        " custom_getter reuse dtype use_resource constraint",
    ),
    "zeros_like": as_in_v1(v2.zeros_like, "tensor dtype name optimize", tensor="input"),
}
