"""A model's forward pass as a SavedModel."""

from typing import Any

from minitf import saved_model
from minitf.core import TensorSpec, nest
from minitf.io.files import PathLike
from minitf.keras.engine.weights import distinct
from minitf.saved_model.saving import DEFAULT_SIGNATURE
from minitf.tracing.function import Function
from minitf.train.tracking import Trackable


def _forward_pass(model: Any, input_signature: Any = None) -> Function | None:
    if input_signature is None and model._wiring() is not None:
        specs = nest.map_structure(lambda x: TensorSpec(x.shape, x.dtype, x.name), model.input)
        input_signature = [specs[0] if isinstance(specs, list) and len(specs) == 1 else specs]
    elif input_signature is None and model._first_call is not None:
        input_signature = [model._first_call[0]]
    elif input_signature is None:
        return None

    def serve(*args: Any) -> Any:
        return model(*args, training=False)

    return Function(serve, input_signature, autograph=False)


def _lists(model: Any) -> dict[str, Any]:
    names = ("variables", "trainable_variables", "non_trainable_variables")
    return {name: list(getattr(model, name)) for name in names}


def served_children(model: Any) -> dict[str, Any]:
    """Its lists of variables, and its forward pass if its inputs are known."""
    return {**_lists(model), DEFAULT_SIGNATURE: _forward_pass(model)}


def export(model: Any, path: PathLike, verbose: bool, input_signature: Any) -> None:
    """Write the function `serve`, and the variables that it needs."""
    if (serve := _forward_pass(model, input_signature)) is None:
        raise ValueError(
            f"'{model.name}' has never been called, so the shapes of its inputs are unknown.\n"
            "Call it on a batch first, or give export an input_signature."
        )
    trace: Any = serve.get_concrete_function()
    root, used = Trackable(), distinct([*model.variables, *trace.variables])
    vars(root).update(_lists(model), _all_variables=used, serve=serve)
    saved_model.save(root, path, {"serve": trace, "serving_default": trace})
    if verbose:
        print(f"Saved '{path}', with the endpoint {trace.pretty_printed_signature(verbose=False)}")
