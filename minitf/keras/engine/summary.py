"""The table that `model.summary()` prints."""

from typing import Any

from minitf.core import nest
from minitf.keras.engine.weights import count_numbers


def _rows(model: Any, expand_nested: bool, indent: str = "") -> list[list[str]]:
    rows = []
    for layer in model.layers:
        nodes = [node for node in getattr(model._network, "nodes", ()) if node.layer is layer]
        rows.append(
            [
                f"{indent}{layer.name} ({type(layer).__name__})",
                str(getattr(layer, "output_shape", "?")),
                f"{layer.count_params():,}" if layer.built or layer.weights else "0 (unbuilt)",
                ", ".join(x.name for x in nest.flatten([node.inputs for node in nodes])),
                "Y" if layer.trainable else "N",
            ]
        )
        if expand_nested and hasattr(layer, "summary"):
            rows += _rows(layer, expand_nested, indent + "  ")
    return rows


def summary_lines(model: Any, width: int, expand_nested: bool, show_trainable: bool) -> list[str]:
    """The lines of the table, whose rules are at least `width` wide."""
    shown = [True, True, True, model._network is not None, show_trainable]
    heads = ["Layer (type)", "Output Shape", "Param #", "Connected to", "Trainable"]
    table = [heads, *_rows(model, expand_nested)]
    widths = [max(map(len, column)) for column in zip(*table)]
    lines = [
        "   ".join(
            cell.rjust(size) if head == "Param #" else cell.ljust(size)
            for cell, size, head, show in zip(row, widths, heads, shown)
            if show
        ).rstrip()
        for row in table
    ]
    rule = "=" * max(width, *map(len, lines))
    return [
        f'Model: "{model.name}"',
        lines[0],
        rule,
        *lines[1:],
        rule,
        f"Total params: {count_numbers(model.weights):,}",
        f"Trainable params: {count_numbers(model.trainable_weights):,}",
        f"Non-trainable params: {count_numbers(model.non_trainable_weights):,}",
    ]
