"""`tf.compat.v1.graph_util`: cutting a GraphDef down, and freezing its variables."""

from minitf.io.graph.freezing import convert_variables_to_constants, extract_sub_graph

__all__ = ["convert_variables_to_constants", "extract_sub_graph"]
