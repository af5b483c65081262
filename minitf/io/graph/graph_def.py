"""Between a graph and a GraphDef. The importer and the exporter are loaded on first use."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from minitf.core import Graph, TensorLike, get_default_graph, method_of
from minitf.io.proto import schema


def import_graph_def(
    graph_def: schema.GraphDef,
    input_map: Mapping[str, TensorLike] | None = None,
    return_elements: Sequence[str] | None = None,
    name: str | None = None,
) -> list[Any] | None:
    """Add the ops of a GraphDef to the default graph, under the scope `name`, or "import".

    `input_map` puts tensors in the place of those that it names. `return_elements` names the
    tensors and ops to return.
    """
    from minitf.io.graph.importing import as_ours, import_nodes

    graph = get_default_graph()
    with graph.all_or_nothing():
        built = import_nodes(graph, as_ours(graph_def, schema.GraphDef), input_map, name)
        return None if return_elements is None else [*map(built.element, return_elements)]


@method_of(Graph)
def as_graph_def(graph: Graph, add_shapes: bool = False) -> schema.GraphDef:
    """The graph as a GraphDef message, which TensorFlow can read too."""
    from minitf.io.graph.exporting import to_graph_def

    return to_graph_def(graph, add_shapes)
